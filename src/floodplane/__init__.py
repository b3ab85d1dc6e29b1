"""Exact, fast flood fill for any grid: which cells can be reached from here?"""

from floodplane._engine.grid import Border
from floodplane._ops.clear_border import clear_border
from floodplane._ops.fill_depressions import fill_depressions
from floodplane._ops.fill_holes import fill_holes
from floodplane._ops.fill_label_holes import fill_label_holes
from floodplane._ops.flood import fill, flood

__all__ = [
    "Border",
    "clear_border",
    "fill",
    "fill_depressions",
    "fill_holes",
    "fill_label_holes",
    "flood",
]
