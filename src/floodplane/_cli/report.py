"""What a command did, for people and as JSON."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from floodplane._cli.messages import count
from floodplane._engine.bitmask import BitMask
from floodplane._engine.grid import grid_of
from floodplane._raster.raster import Raster, Scale
from floodplane._types import Box, Index, Mask


class Tally(NamedTuple):
    """How many cells a region has, where in the file it lies, and its area or volume."""

    cells: int = 0
    box: Box = ()
    size: float = 0.0

    @classmethod
    def of(cls, region: Mask, block: Raster) -> "Tally":
        if not (cells := int(np.count_nonzero(region))):
            return cls()
        inner = BitMask.of(grid_of(region), region).bounds()
        box = block.in_file(inner)
        sizes = block.scale.cell_sizes(box) if block.scale else 0.0
        if isinstance(sizes, float):
            return cls(cells, box, cells * sizes)
        return cls(
            cells, box, float(np.broadcast_to(sizes, region[inner].shape).sum(where=region[inner]))
        )

    @classmethod
    def sum(cls, parts: Iterable["Tally"]) -> "Tally":
        used = [part for part in parts if part.cells]
        by_axis = zip(*(part.box for part in used), strict=True)
        box = (slice(min(s.start for s in spans), max(s.stop for s in spans)) for spans in by_axis)
        return cls(sum(p.cells for p in used), tuple(box), sum((p.size for p in used), 0.0))

    def touches(self, shape: Index, axes: Iterable[int]) -> bool:
        """Whether a cell lies at an end of one of some axes."""
        ends = (self.box[a].start == 0 or self.box[a].stop == shape[a] for a in axes)
        return bool(self.cells) and any(ends)


@dataclass
class Report:
    verb: str
    tally: Tally
    touches_border: bool
    scale: Scale | None
    remarks: list[Any]
    """What the command said of each block."""
    figures: dict[str, float] = field(default_factory=dict)
    """Further keys of the JSON, which the command adds."""
    aside: str = ""
    """The same for people, as in "in 3 pieces"."""
    ending: str = ""

    @property
    def cells(self) -> int:
        return self.tally.cells

    def fields(self) -> dict[str, Any]:
        report: dict[str, Any] = {
            "cells": self.cells,
            "bbox": [(span.start, span.stop) for span in self.tally.box] or None,
            "touches_border": self.touches_border,
        }
        if self.scale:
            report |= {self.scale.quantity: self.tally.size, "unit": self.scale.unit}
        return report | self.figures

    def __str__(self) -> str:
        text, size = f"{self.verb} {count(self.cells, 'cell')}", self.tally.size
        if self.scale and self.cells:
            text += f" ({size:{',.0f' if size >= 1000 else '.4g'}} {self.scale.unit})"
        return f"{text} {self.aside}".rstrip() + self.ending
