"""A command's input. A loaded file is one block; `streaming` has the kind with many."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from floodplane._cli.report import Tally
from floodplane._cli.samples import differ
from floodplane._io import files
from floodplane._raster.raster import Raster
from floodplane._types import Array, Index, Mask


class Finished(NamedTuple):
    """What a command makes of a block and of the operation's answer for it."""

    result: Raster
    cells: Mask
    """Those that were selected or changed."""
    remark: Any = None
    """Anything small that the command wants to know of the block afterwards."""
    depth: Raster | None = None
    """For `--depth`."""
    tint: tuple[Array, Callable[[Array], Array]] | None = None
    """For `--preview`: a value a cell, and what gives a list of them an RGB row each, to 255."""


class Outputs(NamedTuple):
    result: Path | None
    depth: Path | None
    shape: Index
    before_writing: Callable[[Finished], None]
    """Is shown the whole result, if the input is loaded."""
    drafts: ExitStack
    """Holds what is written until the command has ended well."""


Finish = Callable[[Raster, Array], Finished]


class Source:
    """The functions given to its methods may run in other processes, and on blocks of no cells."""

    def __init__(self, raster: Raster) -> None:
        self.raster = raster  # has a stand-in for the cells, if it has `blocks`

    def of(self, raster: Raster) -> "Source":
        """A source like this one, for other cells."""
        return Source(raster)

    def viewed(self, view: Callable[[Raster], Raster]) -> "Source":
        """The input, with each block first turned into another of the same shape."""
        return Source(view(self.raster))

    def each(self, prepare: Callable[[Raster], Array]) -> Any:
        """One array, in memory or lazy, of what is made of each block. Channels go last."""
        return prepare(self.raster)

    def find(self, test: Callable[[Raster], Mask]) -> Raster | None:
        """Some cell that passes a test. It reads no further than it must."""
        return first_passing(self.raster, test)

    def computed(self, work: Any) -> Any:
        """Something small that was made of `each`, in memory."""
        return work

    def finish(self, answer: Any, finish: Finish, outputs: Outputs) -> Sequence[tuple[Tally, Any]]:
        """Finish and write every block, and give the tally and the remark of each."""
        finished = finish(self.raster, answer)
        outputs.before_writing(finished)
        if outputs.depth and finished.depth:
            files.write(finished.depth, outputs.depth, outputs.drafts)
        if outputs.result:
            files.write(finished.result, outputs.result, outputs.drafts)
        return [(Tally.of(finished.cells, self.raster), finished.remark)]


def replaced(block: Raster, answer: Array) -> Finished:
    """The way to finish when the answer is the new cells."""
    after = np.asarray(answer, block.data.dtype)
    return Finished(replace(block, data=after), differ(block.data, after))


def first_passing(block: Raster, test: Callable[[Raster], Mask]) -> Raster | None:
    passes = test(block)
    order: Any = "F" if passes.flags.f_contiguous else "C"
    index = tuple(map(int, np.unravel_index(passes.ravel(order).argmax(), passes.shape, order)))
    return block.cell(index) if passes[index] else None
