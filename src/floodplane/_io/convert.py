"""Carrying cells from one format into another, and saying what stays behind."""

from dataclasses import replace

from floodplane._io.errors import FormatError, note
from floodplane._io.orientation import turn_upright
from floodplane._io.raster import Raster
from floodplane._io.registry import Format


def convert(raster: Raster, form: Format) -> Raster:
    """The same cells, relying on nothing that only their own format can store."""
    if raster.has_symbols and not form.symbols:
        raise FormatError(f"{form.name} holds numbers, not symbols; write .txt or .npy")
    lost = list(raster.extras)
    if raster.x_first and raster.position and not form.anatomical:
        lost.insert(0, "voxel size and position")
    if raster.nodata is not None:
        lost.append(f"nodata marker (those cells hold {raster.nodata:g})")
    elif raster.missing is not None:
        lost.append("nodata mask")
    if raster.scaling:
        lost.append("scaling (it was applied)")
    raster = raster.unscaled()
    if form.pictures:
        raster = turn_upright(raster)
    else:
        lost += ["rotation (rows are as stored)"] * (raster.orientation != 1)
        lost += ["ICC profile"] * bool(raster.icc_profile) + ["resolution"] * bool(raster.dpi)
        if colors := raster.colors:
            if colors.palette is not None:
                lost.append(f"palette (cells hold {'indices' if colors.labels else 'colours'})")
            lost += ["mark that 0 is white"] * colors.inverted
            lost += ["mark that the channels are CMYK"] * (colors.model == "cmyk")
            lost += ["mark that alpha is premultiplied"] * colors.premultiplied
            if colors.labels:
                raster = replace(raster, colors=None)
            elif colors.palette is not None or colors.key:
                raster = raster.with_picture(raster.picture.looked_up())
    if lost:
        note(f"not kept in {form.name}: the input's {', '.join(lost)}")
    return raster
