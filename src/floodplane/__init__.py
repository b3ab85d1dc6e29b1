"""Exact, fast flood fill for any grid: which cells can be reached from here?"""

from floodplane._depressions import fill_depressions
from floodplane._flood import fill, flood
from floodplane._grid import Border
from floodplane._holes import clear_border, fill_holes, fill_label_holes

__all__ = [
    "Border",
    "clear_border",
    "fill",
    "fill_depressions",
    "fill_holes",
    "fill_label_holes",
    "flood",
]
