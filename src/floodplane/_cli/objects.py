"""A file's cells as the functions on pieces take them: one number a cell."""

from typing import Any, NamedTuple

import numpy as np

from floodplane._cli import masks
from floodplane._cli.messages import hint
from floodplane._cli.samples import as_codes, as_seen, differ, from_codes
from floodplane._cli.source import Finished, Source
from floodplane._cli.values import Stored
from floodplane._raster.raster import Raster
from floodplane._types import Array


class Objects(NamedTuple):
    """An input whose cells count as they look, and the background that its objects lie on."""

    source: Source
    empty: Stored | None

    @classmethod
    def on(cls, source: Source, background: str | None) -> "Objects":
        source, empty = masks.find_background(source, background)
        if not source.find(empty.held_by):
            hint("no cell held the background; if it is another value, name it with --background")
        return cls(source, empty)

    @property
    def background(self) -> Any:
        return self.empty and as_codes(as_seen(self.empty.cell)).item()

    def seen(self, block: Raster) -> Raster:
        return as_seen((self.empty and self.empty.canvas) or block)

    def cells(self) -> Any:
        return self.source.each(lambda block: masks.with_nodata(block, as_codes(self.seen(block))))

    def erased(self, block: Raster, answer: Array) -> Finished:
        """The way to finish when the answer is `cells` with more background."""
        assert self.empty is not None
        changed = differ(as_codes(self.seen(block)), np.asarray(answer))
        return Finished(*self.empty.painted(block, changed))


def labels_of(block: Raster) -> Array:
    """Codes that can be written back. All transparent pixels have the same."""
    return as_codes(as_seen(block) if block.colors and block.colors.alpha else block)


def relabelled(block: Raster, answer: Array, canvas: Raster | None = None) -> Finished:
    """The way to finish when the answer is the new `labels_of` a block, or of its wider canvas."""
    canvas, after = canvas or block, np.asarray(answer)
    changed = differ(labels_of(canvas), after)
    if not changed.any():
        return Finished(block, changed)
    if canvas.colors and canvas.colors.alpha:  # the colours under other transparent pixels stay
        after = np.where(changed, after, as_codes(canvas))
    return Finished(from_codes(canvas, after), changed)
