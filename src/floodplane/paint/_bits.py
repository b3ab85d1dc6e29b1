"""Shapes in flat bit masks. Beyond a mask, all is 0."""

from floodplane import _engine
from floodplane._engine.bitmask import BitMask
from floodplane._engine.pieces import Pieces


def squares(fitting: BitMask, side: int, wanted: int) -> BitMask:
    """From the top left corners of the squares of one side that fit, those of a larger side."""
    corners = BitMask.unset(fitting.grid)
    while side < wanted:
        step = min(side, wanted - side, 63)
        _engine.core.widen_squares(fitting.grid.layout, fitting.words, step, corners.words)
        fitting, side = corners, side + step
    return fitting


def cut_points(cells: BitMask) -> BitMask:
    """The cells with two ways out that are not joined through the cells around them."""
    found = BitMask.unset(cells.grid)
    _engine.core.cut_points(cells.grid.layout, cells.words, found.words)
    return found


def within(cells: BitMask, steps: int, through: BitMask | None = None) -> BitMask:
    """The cells, and all that are at most some steps from them, if need be `through` others."""
    reached = cells
    for _ in range(steps):
        reached = reached.dilated()
        if through is not None:
            reached &= through
            reached |= cells
    return reached


def pieces_around(region: BitMask) -> Pieces:
    """Those of all other cells, joined diagonally too: a thin slanted line is one piece."""
    return Pieces(region.on(region.grid.with_connectivity(2)).copy().invert())


def with_specks(region: BitMask, max_size: int) -> BitMask:
    """A region, and each piece of at most `max_size` cells that it surrounds."""
    if not max_size or not region:
        return region
    rest = pieces_around(region)
    return region | rest.cells_of(rest.sizes() <= max_size)
