"""Three jobs on boards: surrounded regions, the paint bucket and a Minesweeper click.

A board is a list of lists, a list of strings or a 2-D array, and the same kind comes back.
"""

from typing import TypeVar, cast

import numpy as np

from floodplane._ops.fill_holes import fill_holes
from floodplane._ops.flood import fill
from floodplane.boards import _kinds as kinds
from floodplane.boards import _minefield as minefield

__all__ = ["capture", "recolor", "reveal"]

_BoardT = TypeVar("_BoardT", bound=kinds.Board)


def capture(board: _BoardT, *, in_place: bool = False) -> _BoardT:
    """Capture the surrounded regions: turn each ``O`` that is cut off from the border into ``X``.

    Cells are joined through their neighbours up, down, left and right.

    Parameters
    ----------
    board : list of lists, list of str or 2-D array
        Cells are ``X`` or ``O``.
    in_place : bool
        Edit and return `board` itself. Rows that are strings are replaced in the outer list.

    Returns
    -------
    list or array
        A board of the same kind.

    Raises
    ------
    ValueError
        If the rows differ in length or a cell is another symbol. It names the row and column.

    Examples
    --------
    >>> from floodplane.boards import capture
    >>> capture(["XXXX", "XOOX", "XXOX", "XOXX"])
    ['XXXX', 'XXXX', 'XXXX', 'XOXX']
    """
    shape = kinds.shape_of(board, in_place)
    before = after = kinds.read_codes(board, shape, kinds.CAPTURE_SYMBOLS)
    if min(shape) > 2:  # on a narrower board every cell is on the border
        after = fill_holes(before, background=ord("O"))
    return cast(_BoardT, kinds.write_codes(board, before, after, in_place))


def recolor(board: _BoardT, cell: kinds.Cell, color: object, *, in_place: bool = False) -> _BoardT:
    """Flood fill a board: paint the region that has the value of `cell` and is joined to it.

    Cells are joined through their neighbours up, down, left and right.

    Parameters
    ----------
    board : list of lists, list of str or 2-D array
        Cells are any numbers or symbols.
    cell : (int, int)
        Row and column, from 0. Negative ones count from the end.
    color : object
        The region's new value.
    in_place : bool
        Edit and return `board` itself. Rows that are strings are replaced in the outer list.

    Returns
    -------
    list or array
        A board of the same kind.

    Raises
    ------
    ValueError
        If the rows differ in length, or the board cannot hold `color`: 300 in a ``uint8``
        array, say, or ``"red"`` in a list of strings.
    IndexError
        If `cell` is outside the board.

    Examples
    --------
    >>> from floodplane.boards import recolor
    >>> recolor([[1, 1, 1], [1, 1, 0], [1, 0, 1]], (1, 1), 2)
    [[2, 2, 2], [2, 2, 0], [2, 0, 1]]
    >>> recolor(["..#.", ".#.."], (0, 0), "~")
    ['~~#.', '~#..']
    """
    cell = kinds.locate(cell, kinds.shape_of(board, in_place))
    if not isinstance(board, np.ndarray) or board.dtype.kind == "O":
        return cast(_BoardT, kinds.recolor_objects(board, cell, color, in_place))
    if board.dtype.kind not in "biuf":
        return cast(_BoardT, kinds.recolor_strings(board, cell, color, in_place))
    number = cast(float, color)  # `fill` refuses anything else
    return cast(_BoardT, fill(board, cell, number, out=board if in_place else None))


def reveal(board: _BoardT, cell: kinds.Cell, *, in_place: bool = False) -> _BoardT:
    """Click a cell of a Minesweeper board, and open all that the click uncovers.

    A click on ``M`` turns it to ``X``. A click on ``E`` opens it, and if it becomes ``B``, every
    ``E`` among its eight neighbours is opened in the same way. Any other click changes nothing.

    Parameters
    ----------
    board : list of lists, list of str or 2-D array
        ``M`` is a hidden mine and ``E`` a hidden empty cell. ``B`` is an opened cell with no mine
        among its neighbours, ``1`` to ``8`` one with that many, and ``X`` an opened mine.
    cell : (int, int)
        Row and column, from 0. Negative ones count from the end.
    in_place : bool
        Edit and return `board` itself. Rows that are strings are replaced in the outer list.

    Returns
    -------
    list or array
        A board of the same kind.

    Raises
    ------
    ValueError
        If the rows differ in length or a cell is another symbol. It names the row and column.
    IndexError
        If `cell` is outside the board.

    Examples
    --------
    >>> from floodplane.boards import reveal
    >>> reveal(["EEEEE", "EEMEE", "EEEEE", "EEEEE"], (3, 0))
    ['B1E1B', 'B1M1B', 'B111B', 'BBBBB']
    """
    shape = kinds.shape_of(board, in_place)
    before = after = kinds.read_codes(board, shape, kinds.REVEAL_SYMBOLS)
    cell = kinds.locate(cell, shape)
    if chr(before[cell]) in "EM":
        hidden_mines = before == ord("M")
        mines = hidden_mines | (before == ord("X"))
        counts = minefield.count_around(mines)
        opened = minefield.cascade(cell, hidden_mines | (before == ord("E")), counts)
        after = np.where(opened, minefield.opened_codes(mines, counts), before)
    return cast(_BoardT, kinds.write_codes(board, before, after, in_place))
