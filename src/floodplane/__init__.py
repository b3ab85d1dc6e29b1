"""Exact, fast flood fill for any grid: which cells can be reached from here?"""

from floodplane._engine.grid import Border
from floodplane._engine.region import Region
from floodplane._ops.clear_border import clear_border
from floodplane._ops.fill_depressions import fill_depressions
from floodplane._ops.fill_holes import fill_holes
from floodplane._ops.fill_label_holes import fill_label_holes
from floodplane._ops.flood import fill, flood
from floodplane._ops.flood_level import flood_level
from floodplane._ops.flood_region import flood_region
from floodplane._ops.keep_largest import keep_largest
from floodplane._ops.label import label
from floodplane._ops.measure import measure
from floodplane._ops.reconstruct import reconstruct
from floodplane._ops.remove_small import remove_small
from floodplane._ops.sieve import sieve

__all__ = [
    "Border",
    "Region",
    "clear_border",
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
    "reconstruct",
    "remove_small",
    "sieve",
]
