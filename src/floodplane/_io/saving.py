"""From Rasters to files, whole or a block at a time."""

import contextlib
import math
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from floodplane._chunked.lazy import Lazy
from floodplane._errors import note
from floodplane._io import sidecars
from floodplane._io.contract import Output, Target
from floodplane._io.convert import converted
from floodplane._io.drafts import Drafts, blaming_output
from floodplane._io.errors import FormatError, blaming, losses
from floodplane._io.opening import local_path
from floodplane._io.outputs import (
    check_apart,
    check_output,
    is_same_file,
    output_format,
    streams,
    writer_of,
)
from floodplane._io.registry import Format, split_member
from floodplane._raster.channels import rejoined, to_rejoin
from floodplane._raster.missing import marked, with_marker
from floodplane._raster.raster_data import RasterData, in_memory
from floodplane._types import Index

T = TypeVar("T")


def save(raster: RasterData, given: str | os.PathLike[str]) -> None:
    path = local_path(given)
    check_apart([path], raster.source.path, raster.source.parts, path)
    check_output(path, output_format(raster, path))
    with Drafts() as drafts:
        write(drafts, {path: raster})


def write(
    drafts: Drafts, rasters: Mapping[Path, RasterData], summary: T | Lazy | None = None
) -> list[T]:
    """Draft some Rasters that lie on one grid, and return a summary of each block.

    `summary` is what `RasterData.each` made of them. If they are lazy, it is worked out in the
    same pass. Rasters in memory are one block. The names must have passed `check_output`.
    """
    rasters = {path: with_marker(raster) for path, raster in rasters.items()}
    is_lazy = isinstance(summary, Lazy) or any(r.blocks is not None for r in rasters.values())
    if is_lazy and all(streams(raster, path) for path, raster in rasters.items()):
        return _stream(drafts, rasters, summary)
    for path, raster in rasters.items():
        raster = raster.loaded()
        apart = to_rejoin(raster)
        raster = _for_the_file(apart and apart.channel, raster, apart and apart.whole)
        with _drafting(drafts, raster, path) as (form, output), blaming_output(path):
            drafts.write(output, partial(_encode, raster, form))
    return [in_memory(summary)]


def _encode(raster: RasterData, form: Format, output: Output) -> None:
    form.load().write(converted(raster, form), output)
    sidecars.carry_over(raster, form, output.draft)


def _for_the_file(channel: int | None, block: RasterData, whole: RasterData | None) -> RasterData:
    """Mark the missing cells, and put back any channels that were taken apart."""
    return marked(block) if whole is None else rejoined(channel, marked(block), whole)


@contextlib.contextmanager
def _drafting(drafts: Drafts, raster: RasterData, path: Path) -> Iterator[tuple[Format, Output]]:
    """Add a draft. What the block loses is a note, or an error if it would replace the input."""
    form, source = output_format(raster, path), raster.source
    with blaming_output(path):
        writer_of(form, path)
        if (source.is_one_channel or source.is_crop) and _replaces(path, source.path):
            others = "channels" if source.is_one_channel else "cells"
            raise FormatError(f"the input's other {others} would be lost; write to another name")
    with losses() as lost:
        yield form, drafts.add(path, form)
    if things := ", ".join(dict.fromkeys(lost)):
        with blaming_output(path):
            if _replaces(path, source.path):
                raise FormatError(f"the input's {things} would be lost; write to another name")
        note(f"not kept in {form.name}: the input's {things}")


def _replaces(path: Path, source: Path | None) -> bool:
    """Whether an output takes the place of an input, and does not join it in the same file."""
    if source is None or not is_same_file(path, source):
        return False
    return split_member(path)[1] in ("", split_member(source)[1])


@dataclass(frozen=True)
class _Writer:
    path: Path
    target: Target
    channel: int | None

    def __call__(self, block: RasterData, whole: RasterData | None = None) -> None:
        if block.data.size:
            block = _for_the_file(self.channel, block, whole)
            with blaming(self.path):
                self.target.write(block.with_channels(block.box), block.data, block.mask)


def _stream(
    drafts: Drafts, rasters: Mapping[Path, RasterData], summary: T | Lazy | None
) -> list[T]:
    """Write Rasters a block at a time, all in one pass."""
    steps: list[Lazy] = [summary] if isinstance(summary, Lazy) else []
    sources = [step.inputs[0] for step in steps if isinstance(step.inputs[0], Lazy)]
    sources += [raster.blocks for raster in rasters.values() if raster.blocks]
    only = sources[0].only if len({source.name for source in sources}) == 1 else None
    with contextlib.ExitStack() as stack:
        for path, raster in rasters.items():
            whole, channel = to_rejoin(raster) or (None, None)
            like = _for_the_file(
                channel, raster.shrunk(), None if whole is None else whole.shrunk()
            )
            like = like.stretched((raster if whole is None else whole).grid_shape)
            form, output = stack.enter_context(_drafting(drafts, like, path))
            output = output._replace(blocks=_block_sides(like, sources[0]))
            target = stack.enter_context(_creating(like, form, output, path))
            others = [] if whole is None else [whole]
            writing = raster.each(_Writer(path, target, channel), *others)
            if writing is not None:  # one in memory has been written already
                steps.append(writing)
            if only is not None:
                with blaming_output(path):
                    target.write_zeros()
        return replace(steps[0].then(_first, *steps[1:]), only=only).each_block()


def _block_sides(like: RasterData, lazy: Lazy) -> Index:
    """Return `Output.blocks`. The file's axes are the last of those that are worked on."""
    sides = [math.gcd(*each[:-1]) for each in lazy.blocks[-len(like.grid_shape) :]]
    if like.channel_axis is not None:
        sides.insert(like.channel_axis, 0)
    return tuple(sides)


@contextlib.contextmanager
def _creating(like: RasterData, form: Format, output: Output, path: Path) -> Iterator[Target]:
    """Open a file to write blocks to. Only errors in opening and closing it get its name."""
    with contextlib.ExitStack() as stack:
        with blaming_output(path):
            target = stack.enter_context(form.load().creating(like, output))
        yield target
        with blaming_output(path):
            stack.close()


def _first(*parts: T) -> T:
    return parts[0]
