"""Carrying cells from one format into another, and saying what stays behind."""

from dataclasses import replace

import numpy as np

from . import pixels
from .base import FormatError, Raster, note
from .kinds import TEXT, Kind


def convert(raster: Raster, kind: Kind) -> Raster:
    """The same cells, relying on nothing that only their own format can store."""
    if raster.data.dtype.kind in "US" and kind.name not in (TEXT.name, "NPY"):
        raise FormatError(f"{kind.name} holds numbers, not symbols; write .txt or .npy")
    lost = list(raster.extras)
    if raster.nodata is not None:
        lost.append(f"nodata marker (those cells hold {raster.nodata:g})")
    elif raster.missing is not None:
        lost.append("nodata mask")
    if raster.scaling:
        lost.append("scaling (it was applied)")
    raster = unscale(raster)
    if kind.pictures:
        raster = pixels.turn_upright(raster)
    else:
        lost += ["rotation (rows are as stored)"] * (raster.orientation != 1)
        lost += ["ICC profile"] * bool(raster.icc_profile) + ["resolution"] * bool(raster.dpi)
        if colors := raster.colors:
            if colors.palette is not None:
                lost.append(f"palette (cells hold {'indices' if colors.labels else 'colours'})")
            if colors.inverted:
                lost.append("mark that 0 is white")
            raster = replace(raster, colors=None) if colors.labels else pixels.look_up(raster)
    if lost:
        note(f"not kept in {kind.name}: the input's {', '.join(lost)}")
    return raster


def unscale(raster: Raster) -> Raster:
    """The real numbers that the stored ones stand for. Nodata keeps its marker."""
    if raster.scaling is None:
        return raster
    slope, intercept = raster.scaling
    data = np.multiply(raster.data, slope, dtype=np.float64)
    data += intercept
    if raster.nodata is not None:
        data[raster.data == raster.nodata] = raster.nodata
    return replace(raster, data=data, scaling=None, colors=None)
