"""Exact, fast flood fill, connected components, watersheds and distances on any grid.

Every function takes a NumPy array, a Dask array, or a `Raster`, which `open` reads from a file.
"""

import importlib
from typing import TYPE_CHECKING

__all__ = [
    "Border",
    "Raster",
    "Region",
    "Table",
    "clear_border",
    "contacts",
    "distance",
    "distance_transform",
    "expand_labels",
    "extrema",
    "fill",
    "fill_depressions",
    "fill_holes",
    "fill_label_holes",
    "flood",
    "flood_level",
    "flood_region",
    "keep",
    "keep_largest",
    "label",
    "measure",
    "measure_paths",
    "nearest",
    "open",
    "path",
    "reconstruct",
    "remove_small",
    "sieve",
    "split",
    "watershed",
]

if TYPE_CHECKING:
    __version__: str

    from floodplane._engine.grid import Border
    from floodplane._engine.region import Region
    from floodplane._ops.clear_border import clear_border
    from floodplane._ops.contacts import contacts
    from floodplane._ops.distance import distance
    from floodplane._ops.distance_transform import distance_transform
    from floodplane._ops.expand_labels import expand_labels
    from floodplane._ops.extrema import extrema
    from floodplane._ops.fill_depressions import fill_depressions
    from floodplane._ops.fill_holes import fill_holes
    from floodplane._ops.fill_label_holes import fill_label_holes
    from floodplane._ops.flood import fill, flood
    from floodplane._ops.flood_level import flood_level
    from floodplane._ops.flood_region import flood_region
    from floodplane._ops.keep import keep
    from floodplane._ops.keep_largest import keep_largest
    from floodplane._ops.label import label
    from floodplane._ops.measure import measure
    from floodplane._ops.measure_paths import measure_paths
    from floodplane._ops.nearest import nearest
    from floodplane._ops.path import path
    from floodplane._ops.reconstruct import reconstruct
    from floodplane._ops.remove_small import remove_small
    from floodplane._ops.sieve import sieve
    from floodplane._ops.split import split
    from floodplane._ops.watershed import watershed
    from floodplane._public.opening import open
    from floodplane._public.raster import Raster
    from floodplane._public.table import Table
else:
    # Any other function is in the file of its name in `_ops`.
    _MODULES = {
        "Border": "_engine.grid",
        "Raster": "_public.raster",
        "Region": "_engine.region",
        "Table": "_public.table",
        "fill": "_ops.flood",
        "open": "_public.opening",
    }

    def __getattr__(name: str) -> object:
        """Load each name when it is first used, which keeps the import quick."""
        if name == "__version__":
            return importlib.import_module("importlib.metadata").version(__name__)
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        module = importlib.import_module(f"floodplane.{_MODULES.get(name, f'_ops.{name}')}")
        return globals().setdefault(name, getattr(module, name))

    def __dir__() -> list[str]:
        return sorted({*__all__, *(name for name in globals() if name.startswith("_"))})
