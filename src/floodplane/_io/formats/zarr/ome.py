"""The metadata of an OME-Zarr image: its levels, what its axes are, and the size of a cell."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from floodplane._io.errors import FormatError, note
from floodplane._io.raster import Scale

# Each unit's symbol, and its length in metres.
_UNITS = {
    "angstrom": ("angstrom", 1e-10),
    "nanometer": ("nm", 1e-9),
    "micrometer": ("um", 1e-6),
    "millimeter": ("mm", 1e-3),
    "centimeter": ("cm", 1e-2),
    "meter": ("m", 1.0),
    "kilometer": ("km", 1e3),
}


@dataclass(frozen=True)
class Image:
    """One level of an image."""

    attributes: dict[str, Any]
    """The group's."""
    multiscale: dict[str, Any]
    level: dict[str, Any]
    has_labels: bool

    @property
    def path(self) -> str:
        return str(self.level["path"])

    @property
    def axes(self) -> list[dict[str, Any]]:
        # They began as always five, then were names, then records, and then moved.
        holder = (self.multiscale.get("coordinateSystems") or [self.multiscale])[0]
        return [{"name": a} if isinstance(a, str) else a for a in holder.get("axes", "tczyx")]

    @property
    def roles(self) -> list[str]:
        return [str(axis.get("type") or axis["name"]).lower() for axis in self.axes]

    def scale(self, space: Sequence[int]) -> Scale | None:
        units = [_UNITS.get(self.axes[axis].get("unit", "")) for axis in space]
        scales = [
            step["scale"]
            for holder in (self.level, self.multiscale)
            for step in holder.get("coordinateTransformations", ())
            if "scale" in step
        ]
        known = [unit for unit in units if unit]
        if not scales or not known or len(known) < len(units):
            return None
        symbol, length = known[-1]
        sides = np.prod(scales, axis=0)[list(space)] * [other / length for _, other in known]
        return Scale.of(sides, symbol)

    def attributes_alone(self, is_mask: bool) -> dict[str, Any]:
        """The attributes of a group that holds this level and nothing else."""
        attributes = copy.deepcopy(self.attributes)
        ome = attributes.get("ome", attributes)
        lost = ["other levels"] * (len(ome["multiscales"]) + len(self.multiscale["datasets"]) > 2)
        lost += ["labels"] * self.has_labels
        if lost:
            note(f"only level {self.path} is written, without the input's {' and '.join(lost)}")
        ome["multiscales"] = [{**self.multiscale, "datasets": [self.level]}]
        if is_mask:
            for of_values in ("omero", "image-label"):
                ome.pop(of_values, None)
        return attributes


def image_of(folder: Path, attributes: dict[str, Any], path: str | None) -> Image | None:
    """A group's level of this path, or else its first, which has the full resolution."""
    multiscales = attributes.get("ome", attributes).get("multiscales")
    for multiscale in multiscales if isinstance(multiscales, list) else ():  # maps use the name too
        for level in multiscale["datasets"]:
            if path in (None, level["path"]):
                inside = PurePosixPath(level["path"].replace("\\", "/"))
                if inside.is_absolute() or ".." in inside.parts or not inside.parts:
                    raise FormatError(f"its level {level['path']!r} is not inside it")
                return Image(attributes, multiscale, level, (folder / "labels").is_dir())
    return None
