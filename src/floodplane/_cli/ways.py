"""The ways that `path` found, as the command draws them, and advice where it found none."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

import floodplane as fp
from floodplane._cli.messages import hint, quoted
from floodplane._inputs.seeded import LOSSY_TOLERANCE, painted
from floodplane._public.raster import unwrapped
from floodplane._raster.effect import Effect
from floodplane._raster.grids import connected_axes
from floodplane._raster.literals import store_paint
from floodplane._raster.samples import show
from floodplane._types import Array

_RULES = {"tolerance", "low", "high", "boundary"}


def drawn(ways: fp.Raster, image: fp.Raster, value: str | None) -> fp.Raster:
    """Draw the labels of some ways in the image or, with no value, as a mask."""
    data, region = unwrapped(image).loaded(), np.asarray(ways) > 0
    if value is None:
        return fp.Raster(data.as_mask(region))
    # All the cells of a way are counted, even those that had the value before.
    edit = painted(data, *store_paint(data, value), region)
    return fp.Raster(replace(edit, effect=Effect.on(region)))


def unit_of_length(image: fp.Raster) -> str:
    place = unwrapped(image).place
    return "" if place is None else place.length_unit


def on_ways(
    image: fp.Raster, start: Array, lost: Sequence[Array], given: Mapping[str, Any]
) -> None:
    """Say why the first of some ends was not reached, and which flag would open a way."""
    if not lost:
        return
    more = f" (nor to {len(lost) - 1} more)" if len(lost) > 1 else ""
    cause = _cause(image, start, lost[0], given)
    hint(f"there is no path to the cell {','.join(map(str, lost[0][0]))}{more}: {cause}")


def _cause(image: fp.Raster, start: Array, end: Array, given: Mapping[str, Any]) -> str:
    ends = {"the start": start, "the end": end}
    cells = {name: unwrapped(image).cell(tuple(at[0])) for name, at in ends.items()}
    for name, cell in cells.items():
        if cell.missing is not None and cell.missing.any():
            return f"{name} is on nodata; move it, or give --nodata none"
    connected, _ = connected_axes(unwrapped(image), given.get("axes"), given.get("wrap"))
    if apart := sorted(set(np.flatnonzero(start[0] != end[0])) - set(connected)):
        return f"the two lie in different slices; connect axis {apart[0]} too, with --axes"
    # The rule is measured from the start, so a flood from the end tells only how large its room is.
    rooms = {
        name: np.isfinite(np.asarray(fp.distance(image, at, **given))) for name, at in ends.items()
    }
    shut_in = min(rooms, key=lambda name: rooms[name].sum())
    how = "is shut in" if rooms[shut_in].any() else "is on a wall"
    cause = f"{shut_in}, whose cell is {show(cells[shut_in])}, {how}"
    return f"{cause}; {_way_out(image, start, end, given)}"


def _way_out(image: fp.Raster, start: Array, end: Array, given: Mapping[str, Any]) -> str:
    """Find a flag that keeps the way shut, by trying without it."""

    def opens(*without: str, **changed: Any) -> bool:
        options = {name: value for name, value in given.items() if name not in without} | changed
        return len(fp.path(image, start, end, **options)) > 0

    has_rule = bool(given.keys() & _RULES)
    if "where" in given and opens("where"):
        return "--where or --walls keeps it in"
    if has_rule or "cost" in given:
        if given["connectivity"] != "full" and opens(connectivity="full"):
            return "--connectivity full lets it out by a corner"
        if "cost" in given and (not has_rule or opens("cost")):
            return "--cost or the input is infinite or nodata all the way between them"
    if given.keys() & {"low", "high"}:
        return "widen --low and --high"
    if "boundary" in given:
        return "lower --tolerance" if "tolerance" in given else "--boundary leaves no gap"
    data = unwrapped(image)
    walls = quoted("#") if data.has_symbols else "black" if data.colors else "1"
    if data.coding.is_lossy:
        walls += f" --tolerance {LOSSY_TOLERANCE}"
    near = "raise --tolerance" if has_rule else "give --tolerance"
    advice = f"name the walls, as in --boundary {walls}"
    if not data.has_symbols:
        advice += f", or {near}"
    return f"only cells like the start are entered, so {advice}"
