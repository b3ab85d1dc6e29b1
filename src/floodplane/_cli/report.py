"""What a command did, for people and as JSON."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._formats.base import Raster, Size
from .messages import count


@dataclass(frozen=True)
class Report:
    cells: int
    bbox: list[tuple[int, int]] | None
    touches_border: bool
    size: Size | None

    @classmethod
    def of(
        cls, region: NDArray[np.bool_], border_axes: tuple[int, ...], raster: Raster
    ) -> "Report":
        cells = int(np.count_nonzero(region))
        return cls(
            cells,
            bounding_box(region) if cells else None,
            touches_border(region, border_axes),
            raster.measure(region) if raster.measure else None,
        )

    def to_json(self) -> str:
        report: dict[str, Any] = {
            "cells": self.cells,
            "bbox": self.bbox,
            "touches_border": self.touches_border,
        }
        if self.size:
            report |= {self.size.quantity: self.size.amount, "unit": self.size.unit}
        return json.dumps(report)

    def summary(self, verb: str) -> str:
        text = f"{verb} {count(self.cells, 'cell')}"
        if self.size and self.cells:
            amount = self.size.amount
            text += f" ({amount:{',.0f' if amount >= 1000 else '.4g'}} {self.size.unit})"
        return text


def touches_border(region: NDArray[np.bool_], border_axes: tuple[int, ...]) -> bool:
    return any(np.moveaxis(region, axis, 0)[end].any() for axis in border_axes for end in (0, -1))


def bounding_box(region: NDArray[np.bool_]) -> list[tuple[int, int]]:
    """Half-open bounds of a region that is not empty, in at most two passes over it."""
    # Peel off the axis that is outermost in memory, so that both passes run along the cache.
    axis = int(np.argmax(np.abs(region.strides)))
    slabs = np.moveaxis(region, axis, 0)
    used = np.asarray(slabs.any(axis=tuple(range(1, region.ndim))))
    start, stop = int(used.argmax()), len(used) - int(used[::-1].argmax())
    box = bounding_box(np.asarray(slabs[start:stop].any(axis=0))) if region.ndim > 1 else []
    box.insert(axis, (start, stop))
    return box
