"""The metadata of an OME-Zarr image: its levels, what its axes are, and where its cells lie."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from floodplane._errors import note
from floodplane._io.errors import FormatError
from floodplane._io.formats.zarr.access import members, node_at
from floodplane._raster.raster import Position, Scale
from floodplane._raster.units import METRES, symbol_of
from floodplane._types import Array

CHANNEL = ("c", "channel")
NOT_SPACE = (*CHANNEL, "t", "time")
LABELS = "labels"
_OF_VALUES = ("omero", "image-label")


@dataclass(frozen=True)
class Image:
    """One level of an image."""

    folder: Path
    attributes: dict[str, Any]
    """The group's."""
    multiscale: dict[str, Any]
    level: dict[str, Any]

    @property
    def path(self) -> str:
        path = str(self.level["path"])
        inside = PurePosixPath(path.replace("\\", "/"))
        if inside.is_absolute() or ".." in inside.parts or not inside.parts:
            raise FormatError(f"its level {path!r} is not inside it")
        return path

    @property
    def levels(self) -> list["Image"]:
        """From fine to coarse."""
        return [replace(self, level=level) for level in self.multiscale["datasets"]]

    @property
    def axes(self) -> list[dict[str, Any]]:
        # They began as always five, then were names, then records, and then moved.
        holder = (self.multiscale.get("coordinateSystems") or [self.multiscale])[0]
        return [{"name": a} if isinstance(a, str) else a for a in holder.get("axes", "tczyx")]

    @property
    def roles(self) -> list[str]:
        return [str(axis.get("type") or axis["name"]).lower() for axis in self.axes]

    @property
    def placement(self) -> tuple[Array, Array]:
        """For each axis, the side of a cell and the centre of the first."""
        sides, centre = np.ones(len(self.axes)), np.zeros(len(self.axes))
        for holder in (self.level, self.multiscale):
            for outer in holder.get("coordinateTransformations") or ():
                for step in outer.get("transformations", [outer]):
                    scale, shift = (step.get(key, ()) for key in ("scale", "translation"))
                    if len(scale) == len(sides):
                        sides, centre = sides * scale, centre * scale
                    if len(shift) == len(sides):
                        centre = centre + shift
        return sides, centre

    @property
    def position(self) -> Position | None:
        """Of the axes of space, from x on, in micrometres if they have units."""
        space = [axis for axis, role in enumerate(self.roles) if role not in NOT_SPACE]
        units = [self._unit(axis) for axis in space]
        sides, centre = (numbers[space] for numbers in self.placement)
        if not any(units) and (sides == 1).all() and not centre.any():
            return None  # what is written when nothing is known
        lengths = np.array([[unit[1] / 1e-6 if unit else 1] for unit in units])
        return Position((np.column_stack([np.diag(sides), centre]) * lengths)[::-1])

    def scale(self, space: Sequence[int]) -> Scale | None:
        units = [unit for axis in space if (unit := self._unit(axis))]
        if not units or len(units) < len(space) or "coordinateTransformations" not in self.level:
            return None
        symbol, length = units[-1]
        sides = self.placement[0][list(space)] * [other / length for _, other in units]
        return Scale.of(sides.tolist(), symbol)

    def _unit(self, axis: int) -> tuple[str, float] | None:
        symbol = symbol_of(str(self.axes[axis].get("unit")))
        return (symbol, METRES[symbol]) if symbol in METRES else None

    def result_attributes(self, levels: Sequence["Image"], is_derived: bool) -> dict[str, Any]:
        """Those of a new image with these levels."""
        lost = ["other levels"] * (len(levels) < len(self.levels))
        lost += ["other pyramids"] * (len(part_of(self.attributes)["multiscales"]) > 1)
        lost += [LABELS] * (self.folder / LABELS).is_dir()
        lost += ["OME-XML"] * (self.folder.parent / "OME/METADATA.ome.xml").is_file()
        if lost:
            note(f"the image is written without the input's {' and '.join(lost)}")
        attributes = copy.deepcopy(self.attributes)
        ome = part_of(attributes)
        ome["multiscales"] = [self._rebuilt(levels)]
        ome.get("image-label", {}).pop("source", None)  # a path from where the input lies
        if is_derived:
            for key in _OF_VALUES:
                ome.pop(key, None)
        return attributes

    def label_attributes(
        self, levels: Sequence["Image"], name: str, like: "Image | None"
    ) -> dict[str, Any]:
        """Those of new labels of this image, with the colours and properties of others."""
        label = dict(part_of(like.attributes).get("image-label", {})) if like else {}
        label.pop("version", None)
        if version := self.multiscale.get("version"):
            label["version"] = version
        return self.wrapped(
            {
                "multiscales": [self._rebuilt(levels) | {"name": name}],
                "image-label": label | {"source": {"image": "../../"}},
            }
        )

    def wrapped(self, ome: dict[str, Any]) -> dict[str, Any]:
        """As the attributes of a group of this image's version."""
        own = self.attributes.get("ome")
        return {"ome": {"version": own.get("version"), **ome}} if own else ome

    def _rebuilt(self, levels: Sequence["Image"]) -> dict[str, Any]:
        multiscale = self.multiscale | {"datasets": [each.level for each in levels]}
        if len(levels) > 1:
            multiscale |= {"type": "nearest", "metadata": {"method": "floodplane"}}
        return multiscale


def part_of(attributes: dict[str, Any]) -> dict[str, Any]:
    """OME's part of a group's attributes, which until version 0.5 was all of them."""
    ome = attributes.get("ome")
    return ome if isinstance(ome, dict) else attributes


def for_version(attributes: dict[str, Any], zarr_version: int) -> dict[str, Any]:
    """The attributes of an image of version 0.4 as 0.5, for Zarr v3, or the other way round."""
    attributes = copy.deepcopy(attributes)
    ome = part_of(attributes)
    (multiscale,) = ome["multiscales"]
    version = ome.get("version") or multiscale.get("version") or "0.4"
    if version not in ("0.4", "0.5"):
        raise FormatError(f"its group is Zarr v{zarr_version}, which OME-Zarr {version} cannot be")
    moved = {key: ome.pop(key) for key in ("multiscales", *_OF_VALUES) if key in ome}
    for part in (multiscale, *(value for value in moved.values() if isinstance(value, dict))):
        part.pop("version", None)
    if zarr_version == 3:
        return {**attributes, "ome": {"version": "0.5", **moved}}
    attributes.pop("ome", None)
    multiscale["version"] = "0.4"
    return attributes | moved


def image_at(folder: Path, path: str | None = None) -> Image | None:
    """A group's level of this path, or else its first, which has the full resolution."""
    attributes = _attributes(folder)
    multiscales = part_of(attributes).get("multiscales")
    for multiscale in multiscales if isinstance(multiscales, list) else ():  # maps use the name too
        for level in multiscale["datasets"]:
            if path in (None, level["path"]):
                return Image(folder, attributes, multiscale, level)
    return None


def only_image_in(folder: Path) -> Image | None:
    """bioformats2raw puts each image of a file in a group of its own, even if there is one."""
    if "bioformats2raw.layout" not in part_of(_attributes(folder)):
        return None
    inside = [member for member in members(folder) if member.name != "OME"]
    return image_at(inside[0]) if len(inside) == 1 else None


def labelled_by(folder: Path) -> Image | None:
    """The image among whose labels a folder lies."""
    return image_at(folder.parent.parent) if folder.parent.name == LABELS else None


def _attributes(folder: Path) -> dict[str, Any]:
    return dict(node.attrs) if (node := node_at(folder)) else {}
