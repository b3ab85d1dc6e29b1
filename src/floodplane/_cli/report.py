"""What a command made, and the words and the JSON for it."""

import math
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, NamedTuple

import floodplane as fp
from floodplane._cli.tally import Tally
from floodplane._cli.water import Water
from floodplane._errors import count
from floodplane._public.raster import unwrapped
from floodplane._raster.raster_data import RasterData
from floodplane._raster.records import SPACE
from floodplane._raster.units import METRES

if TYPE_CHECKING:
    from floodplane._io.tables import Rows

# A size with more digits than this is given in a larger unit, if there is one.
MOST_DIGITS = 9
_RISING_UNITS = ("nm", "um", "mm", "cm", "m", "km")


class Result(NamedTuple):
    verb: str
    raster: fp.Raster
    """The cells that were changed or selected in making it are the ones counted."""
    if_none: str = ""
    """The hint to give if there are none."""
    shows: str = ""
    """What its values are, if worth colouring: labels, basins, levels, distances or a path."""
    water: Water | None = None
    table: fp.Table | None = None
    figures: Mapping[str, float | None] = {}
    """Further keys of the JSON."""
    aside: str = ""
    """The same figures for people, as in "over a length of 3"."""
    advise: Callable[[Tally], None] | None = None
    reports_tolerance: bool = False
    """Whether to give the tolerance that the operation chose."""


class Listing(NamedTuple):
    """What a command made that has a table and no cells."""

    table: fp.Table
    fields: dict[str, object]
    """The keys of the JSON."""
    line: str


class Report(NamedTuple):
    fields: dict[str, object]
    line: str
    table: "Rows | None" = None
    """For a run over many inputs, which writes their tables as one."""

    @staticmethod
    def of(result: Result, tally: Tally, touches_border: bool) -> "Report":
        raster = unwrapped(result.raster)
        text = count(tally.cells, cell_noun(raster))
        fields: dict[str, object] = {
            "cells": tally.cells,
            "bbox": [(span.start, span.stop) for span in tally.box] or None,
            "touches_border": touches_border,
        }
        unit, aside = "", result.aside
        if raster.place and raster.size_name:
            unit = raster.place.length_unit
            fields |= {raster.size_name: tally.size, "unit": raster.place.size_unit}
            if tally.cells:
                text += f" ({size_text(tally.size, unit, len(raster.place.axes))})"
        if result.shows in ("labels", "basins"):
            pieces = len(tally.labels) or int(tally.highest)
            fields["pieces"] = pieces
            text = f"{count(pieces, 'piece')} covering {text}"
        elif result.shows == "distances":
            fields["max_distance"] = tally.highest
            aside = f"up to {amount(tally.highest)} {raster.coding.unit}".rstrip() + " away"
        elif result.water:
            fields["max_depth"] = tally.max_depth
            if raster.size_name == "area":
                fields["water_volume"] = tally.water_volume
            aside = _on_water(tally, unit if raster.size_name == "area" else "")
        elif result.reports_tolerance and raster.effect:
            fields["tolerance"] = raster.effect.tolerance
            aside = f"at a tolerance of {raster.effect.tolerance}"
        return Report(fields | dict(result.figures), f"{result.verb} {text} {aside}".rstrip())


def cell_noun(raster: RasterData) -> str:
    """Return the word that a raster's users have for one of its cells: pixel, voxel or cell."""
    if not _is_image(raster):
        return "cell"
    sides = zip(raster.grid_roles, raster.grid_shape, strict=True)
    dimensions = sum(role in SPACE and length > 1 for role, length in sides)
    return "voxel" if dimensions > 2 or raster.size_name == "volume" else "pixel"


def _is_image(raster: RasterData) -> bool:
    """Tell a picture, a micrograph or a scan from a map, a board or a plain array."""
    form, place = raster.source.format, raster.place
    if form is None or form.can_hold("symbols") or (place and place.is_map):
        return False
    if not form.can_hold("map"):
        return True
    # Zarr, HDF5 and NetCDF hold either kind, but no map is measured in less than metres.
    return place is not None and METRES.get(place.length_unit, 1) <= METRES["cm"]


def _on_water(tally: Tally, unit: str) -> str:
    if not tally.max_depth:
        return ""
    if not unit:
        return f"up to {tally.max_depth:.4g} deep"
    volume = size_text(tally.water_volume, unit, 3)
    return f"under {volume} of water, up to {tally.max_depth:.4g} {unit} deep"


def amount(number: float) -> str:
    return f"{number:{',.0f' if number >= 1000 else '.4g'}}"


def size_text(size: float, unit: str, dimensions: int) -> str:
    """Word an area or a volume, in a unit that is large enough for it to be read."""
    for larger in _RISING_UNITS:
        if size >= 10**MOST_DIGITS and METRES.get(unit, math.inf) < METRES[larger]:
            size, unit = size * (METRES[unit] / METRES[larger]) ** dimensions, larger
    return f"{amount(size)} {unit}^{dimensions}"
