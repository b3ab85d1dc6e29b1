"""Exact, fast flood fill for any grid: which cells can be reached from here?"""

import importlib
from typing import TYPE_CHECKING

from floodplane._dispatch import taking_rasters
from floodplane._engine.grid import Border
from floodplane._engine.region import Region

__all__ = [
    "Border",
    "Raster",
    "Region",
    "clear_border",
    "distance",
    "extrema",
    "fill",
    "fill_depressions",
    "fill_holes",
    "fill_label_holes",
    "flood",
    "flood_level",
    "flood_region",
    "keep_largest",
    "label",
    "measure",
    "open",
    "path",
    "reconstruct",
    "remove_small",
    "sieve",
    "split",
    "watershed",
]

if TYPE_CHECKING:
    from floodplane import _ops
    from floodplane._io.opening import open
    from floodplane._raster.raster import Raster

    clear_border = taking_rasters(_ops.clear_border.clear_border)
    fill = taking_rasters(_ops.flood.fill)
    fill_depressions = taking_rasters(_ops.fill_depressions.fill_depressions)
    fill_holes = taking_rasters(_ops.fill_holes.fill_holes)
    fill_label_holes = taking_rasters(_ops.fill_label_holes.fill_label_holes)
    flood = taking_rasters(_ops.flood.flood)
    flood_level = taking_rasters(_ops.flood_level.flood_level)
    flood_region = taking_rasters(_ops.flood_region.flood_region)
    keep_largest = taking_rasters(_ops.keep_largest.keep_largest)
    label = taking_rasters(_ops.label.label)
    measure = taking_rasters(_ops.measure.measure)
    reconstruct = taking_rasters(_ops.reconstruct.reconstruct)
    remove_small = taking_rasters(_ops.remove_small.remove_small)
    sieve = taking_rasters(_ops.sieve.sieve)
else:

    def __getattr__(name: str) -> object:
        """Each name is loaded when it is first used, which keeps the import quick."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        others = {"fill": "_ops.flood", "open": "_io.opening", "Raster": "_raster.raster"}
        value = getattr(
            importlib.import_module(f"floodplane.{others.get(name, f'_ops.{name}')}"), name
        )
        return globals().setdefault(
            name, value if name in ("open", "Raster") else taking_rasters(value)
        )

    def __dir__() -> list[str]:
        return sorted({*__all__, *(name for name in globals() if name.startswith("_"))})
