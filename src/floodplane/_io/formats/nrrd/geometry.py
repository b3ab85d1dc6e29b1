"""What a NRRD file's axes are, and where they lie."""

from dataclasses import replace
from functools import partial

import nrrd  # type: ignore[import-untyped]
import numpy as np

from floodplane._color.model import Colors
from floodplane._io import space
from floodplane._io.formats.nrrd.header import Header
from floodplane._raster.raster import Raster, Scale
from floodplane._raster.units import symbol_of
from floodplane._types import Array

_SPACE_KINDS = ("domain", "space", "none", "???")
_SERIES_KINDS = ("list", "time", "stub", "scalar", *_SPACE_KINDS)
_COLOR_KINDS = {"rgb-color": 3, "rgba-color": 4}
_LPS = np.array([[-1], [-1], [1]])  # from or to RAS


def described(data: Array, header: Header) -> Raster:
    """The cells, with all that the header says of their axes."""
    kinds = [kind.lower() for kind in header.items("kinds")] or ["none"] * data.ndim
    axes = [axis for axis, kind in enumerate(kinds) if kind in _SPACE_KINDS][:3]
    if directions := header.items("space directions"):
        axes = [axis for axis, step in enumerate(directions) if step != "none"][:3]
    others = [axis for axis in range(data.ndim) if axis not in axes]
    channel = next((axis for axis in others if kinds[axis] not in _SERIES_KINDS), None)
    raster = Raster(data, x_first=True)
    if not axes:
        return raster
    if channel is not None and _COLOR_KINDS.get(kinds[channel]) == data.shape[channel]:
        raster = replace(raster, colors=Colors.usual(data.dtype, data.shape[channel]))
    series = tuple(axis for axis in others if axis != channel)
    return _placed(replace(raster, channel_axis=channel, separate_axes=series), header, axes)


def _placed(raster: Raster, header: Header, axes: list[int]) -> Raster:
    numbers = header.parsed("spacings", "space origin")
    if directions := header.items("space directions"):
        steps = np.transpose([nrrd.parse_vector(directions[axis], float)[:3] for axis in axes])
        affine = np.column_stack([steps, numbers.get("space origin", np.zeros(len(steps)))[:3]])
        unit = _unit(header.items("space units")[:3])
        in_ras = np.pad(affine, ((0, 3 - len(affine)), (0, 0))) * _to_ras(header)
        # The diagonal of R multiplies to the size of a cell, be it turned or slanted.
        sides = np.linalg.qr(steps).R.diagonal()
        raster = replace(raster, locate=partial(space.locate, affine, len(axes)))
        position = space.in_body(in_ras, unit or "mm")
    elif "spacings" in numbers:
        sides = numbers["spacings"][axes]
        unit = _unit([name for axis, name in enumerate(header.items("units")) if axis in axes])
        position = space.unplaced(abs(sides), unit or "mm")
    else:
        return raster
    if not np.isfinite(position.affine).all():
        return raster
    return replace(raster, position=position, scale=Scale.of(list(sides), unit) if unit else None)


def _to_ras(header: Header) -> Array:
    """The sign of each coordinate. ITK takes any space but these two for LPS."""
    name = header.fields.get("space", "").lower()
    if name.startswith(("ras", "right-anterior")):
        return abs(_LPS)
    return np.array([[-1], [1], [1]]) if name.startswith(("las", "left-anterior")) else _LPS


def _unit(names: list[str]) -> str | None:
    """The one unit of length that all axes have. ITK and 3D Slicer name none, and mean mm."""
    units = {name.strip('"') or "mm" for name in names} or {"mm"}
    units = set(map(symbol_of, units))
    return units.pop() if len(units) == 1 else None


def new_header(raster: Raster) -> Header:
    """For cells from another format."""
    ndim, colors = raster.data.ndim, raster.colors
    kinds = ["list" if axis in raster.separate_axes else "domain" for axis in range(ndim)]
    if raster.channel_axis is not None:
        is_rgb = colors and colors.model == "rgb"
        kind = f"RGB{'A' * colors.alpha}-color" if colors and is_rgb else "vector"
        kinds[raster.channel_axis] = kind
    fields = {"kinds": " ".join(kinds)}

    def per_axis(items: list[str], otherwise: str) -> str:
        return " ".join(items.pop(0) if kind == "domain" else otherwise for kind in kinds)

    if (position := space.carried(raster)) and position.system:
        *steps, origin = map(nrrd.format_vector, (position.affine * _LPS + 0.0).T)
        fields["space"] = "left-posterior-superior"
        fields["space directions"] = per_axis(steps, "none")
        fields["space origin"] = origin
    elif position:
        sides = position.affine[:, :-1].diagonal()
        fields["spacings"] = per_axis(list(map(nrrd.format_number, sides)), "nan")
    return Header(fields)
