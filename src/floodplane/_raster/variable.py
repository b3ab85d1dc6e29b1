"""A named array with attributes and coordinates, as a DataArray or a CF file holds one."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, TypeAlias

from floodplane._raster.axis_names import role_by_name
from floodplane._types import DType, Index

if TYPE_CHECKING:
    from xarray import DataArray

# A file may give any attribute text, a number or an array.
Attributes: TypeAlias = dict[str, Any]

GRID = "floodplane_grid"
"""The name of a scalar coordinate, whose attributes hold what CF has no words for."""


@dataclass(eq=False)
class Variable:
    name: str
    dims: tuple[str, ...]
    """An axis that has no name has "" here."""
    values: Any
    """The stored numbers: an array of NumPy, or an unread one of xarray, h5py, Zarr or NetCDF."""
    attrs: Attributes
    coords: dict[str, "Variable"] = field(default_factory=dict)
    """Its coordinates, with their bounds, its grid mapping and its cell measures."""
    encoding: Attributes = field(default_factory=dict)
    """The attributes that xarray has used up in decoding it."""

    def __post_init__(self) -> None:
        self.shape: Index = self.values.shape
        self.dtype: DType = self.values.dtype

    @staticmethod
    def of(array: "DataArray") -> "Variable":
        """Describe a DataArray. Only the coordinates of its dimensions are read."""
        coords = {}
        for key, each in array.coords.variables.items():
            name, dims = str(key), tuple(map(str, each.dims))
            values = each.values if dims == (name,) else each
            coords[name] = Variable(name, dims, values, each.attrs, {}, each.encoding)
        dims, attrs = tuple(map(str, array.dims)), {str(k): v for k, v in array.attrs.items()}
        return Variable(str(array.name), dims, array.variable, attrs, coords, array.encoding)

    def text(self, key: str) -> str:
        """Return an attribute as text, or "" if there is none."""
        return str(self.attrs.get(key, self.encoding.get(key, ""))).strip()

    @property
    def bounds(self) -> str:
        """The name of the variable that has the edges of this coordinate's cells, if any."""
        return self.text("bounds") or self.text("climatology")

    @property
    def measures(self) -> dict[str, str]:
        """The names of the variables that have its cells' `area` and `volume`, if any."""
        words = self.text("cell_measures").replace(":", " ").split()
        return dict(zip(words[::2], words[1::2], strict=False))

    @property
    def references(self) -> list[str]:
        """The names of the variables that say where its cells are, and how large."""
        named = " ".join([self.text("coordinates"), self.text("grid_mapping"), self.bounds])
        return [*self.dims, *named.replace(":", " ").split(), *self.measures.values()]

    @property
    def grid_attrs(self) -> Attributes:
        return self.coords[GRID].attrs if GRID in self.coords else {}

    def with_names(self, stem: str) -> "Variable":
        """Name the axes that have no name after a stem, in a way that gives them no role."""
        # "depth_0" would be read as z, and any name beside x and y as a series.
        if stem != "dim" and (any(self.dims) or role_by_name(f"{stem}_0") != "?"):
            stem = f"{stem}_dim"
        return replace(self, dims=tuple(d or f"{stem}_{n}" for n, d in enumerate(self.dims)))
