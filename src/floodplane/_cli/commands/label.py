"""`label`: number the pieces, and measure them."""

from dataclasses import replace
from typing import Any

import numpy as np

import floodplane as fp
from floodplane._cli import flags
from floodplane._cli.command import command
from floodplane._cli.job import Job
from floodplane._cli.messages import count, hint
from floodplane._cli.objects import Objects
from floodplane._cli.preview import distinct_colors
from floodplane._cli.runner import running
from floodplane._cli.samples import from_codes
from floodplane._cli.source import Finished
from floodplane._engine.cells import Cells
from floodplane._ops.measure import planned_table
from floodplane._raster.raster import Raster
from floodplane._types import Array

EXAMPLES = """\b
Examples:
  floodplane label mask.tif -o labels.tif --table pieces.csv --preview labels.png
  floodplane label scan.zarr -o labels.zarr --above 100 --connectivity 26
  floodplane label landcover.tif --background none --table patches.csv"""

_BACKGROUND = "The value of empty cells, or 'none' to number all. Default: 0, or transparent."


@command(EXAMPLES)
@flags.files
@flags.flag(flags.OWN, "--background V", _BACKGROUND)
@flags.threshold
@flags.table
@flags.common()
def label(background: str | None, **given: Any) -> None:
    """Number each connected piece of one value."""
    with running(given) as job:
        has_none = background is not None and background.lower() == "none"
        objects = Objects(job.source, None) if has_none else Objects.on(job.source, background)
        cells = objects.cells()
        labels = fp.label(cells, background=objects.background, **job.grid.keywords)
        if job.flags.table:
            job.write_table(_table(job, objects, cells, labels))
        report = job.deliver(objects.source, labels, _finish, "labelled")
        pieces = report.figures["pieces"] = max(report.remarks)
        report.aside = f"in {count(pieces, 'piece')}"
        if not pieces:
            hint("there is no piece: every cell is background or nodata")
        elif 2 * pieces > report.cells > 1000 and not objects.source.raster.is_mask:
            hint("few neighbours are equal; if these are measurements, make a mask with --above")


def _finish(block: Raster, labels: Array) -> Finished:
    highest = int(labels.max(initial=0))
    return Finished(block.derived(labels), labels > 0, highest, tint=(labels, distinct_colors))


def _table(job: Job, objects: Objects, cells: Any, labels: Any) -> dict[str, Any]:
    """That of `measure`, with the values and the sizes in the file's own terms."""
    raster = objects.source.raster
    plan = planned_table(Cells.of(cells, None, **job.grid.keywords), objects.background)
    table = objects.source.computed(plan)
    first = {name: table.pop(name) for name in ("label", "value", "cells")}
    first["value"] = _as_typed(objects.seen(raster.shrunk()), first["value"])
    if scale := raster.scale:
        sizes = scale.cell_sizes(raster.box)
        if isinstance(sizes, float):
            first[scale.quantity] = first["cells"] * sizes
        else:
            weights = np.broadcast_to(sizes, labels.shape).ravel()
            first[scale.quantity] = np.bincount(np.ravel(labels), weights)[1:]
    return {**first, **table}


def _as_typed(like: Raster, codes: Array) -> Any:
    """Numbers, symbols, or colours as in 255,0,0."""
    flat = like if like.channel_axis is None else replace(like, data=like.samples, channel_axis=-1)
    samples = from_codes(flat, codes).unscaled().samples
    if samples.shape[-1] == 1:
        return samples[:, 0].astype(np.uint8 if samples.dtype == bool else samples.dtype)
    return [",".join(map(str, color)) for color in samples.tolist()]
