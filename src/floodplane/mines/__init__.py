"""The rules of Minesweeper, with no input or output."""

import operator
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from floodplane._engine.bitmask import BitMask
from floodplane._engine.grid import grid_of
from floodplane._engine.pieces import Pieces
from floodplane._types import Mask
from floodplane.boards import _kinds as kinds
from floodplane.boards import _minefield as minefield

__all__ = ["Game"]

_MAX_CELLS = 100_000_000


class Game:
    """One game of Minesweeper.

    The mines are laid at the first `reveal`. They keep out of that cell, and out of its eight
    neighbours where there is room. Cells are ``(row, column)``, from 0, and one outside the board
    is an `IndexError`. Once the game is over, moves change nothing.

    Parameters
    ----------
    rows, columns : int
        The board's size.
    mines : int
        How many mines to lay. At least one cell must be free.
    rng : int or numpy.random.Generator, optional
        The same seed and first click give the same board.

    Examples
    --------
    >>> from floodplane.mines import Game
    >>> game = Game(9, 9, 10, rng=1)
    >>> game.reveal((4, 4))
    >>> game.state, game.view[4][4]
    ('playing', 'B')
    """

    def __init__(
        self, rows: int, columns: int, mines: int, *, rng: int | np.random.Generator | None = None
    ) -> None:
        shape = _whole("rows", rows), _whole("columns", columns)
        self._mine_count = _whole("mines", mines)
        _check_size(*shape, self._mine_count)
        self._rng = np.random.default_rng(rng)
        self._is_laid = False
        self._mines = np.zeros(shape, bool)
        self._counts = np.zeros(shape, np.uint8)
        self._opened = np.zeros(shape, bool)
        self._flags = np.zeros(shape, bool)
        self._state: Literal["playing", "won", "lost"] = "playing"

    @classmethod
    def from_mines(cls, mask: ArrayLike) -> Self:
        """Start a game with its mines already laid, so that even the first click may hit one.

        Parameters
        ----------
        mask : 2-D array_like of bool
            True, or 1, where there is a mine.

        Examples
        --------
        >>> from floodplane.mines import Game
        >>> game = Game.from_mines([[0, 0, 0], [0, 0, 1]])
        >>> game.reveal((0, 0))
        >>> game.view
        ['B1E', 'B1E']
        """
        mask = np.asarray(mask)
        if mask.ndim != 2 or mask.dtype.kind not in "biuf" or not np.isin(mask, (0, 1)).all():
            raise ValueError(
                "the mask must be rows and columns of True and False, or of 1 and 0, "
                f"but it has shape {mask.shape} and holds {mask.dtype}; try a test such as a == 'M'"
            )
        game = cls(mask.shape[0], mask.shape[1], int(np.count_nonzero(mask)))
        game._lay(mask.astype(bool))
        return game

    @property
    def state(self) -> Literal["playing", "won", "lost"]:
        """How the game stands: ``"playing"``, ``"won"`` or ``"lost"``.

        It is won once every free cell is open, and lost once a mine is.
        """
        return self._state

    @property
    def view(self) -> list[str]:
        """What the player sees, as one string for each row.

        ``E`` is a shut cell and ``F`` a flag. ``B`` is an opened cell with no mine around it, ``1``
        to ``8`` one with that many, and ``X`` an opened mine. Once the game is over, the shut
        mines that have no flag show as ``M``.
        """
        codes = minefield.opened_codes(self._mines, self._counts)
        codes[~self._opened] = ord("E")
        if self._state != "playing":
            codes[self._mines & ~self._opened] = ord("M")
        codes[self._flags] = ord("F")
        return [row.tobytes().decode() for row in codes]

    @property
    def bbbv(self) -> int | None:
        """The board's 3BV, or None until the mines are laid.

        That is the least number of clicks that clears it without chording: one for each opening,
        and one for each number that no opening uncovers.
        """
        if not self._is_laid:
            return None
        blanks = self._counts == 0
        clicks = int(np.count_nonzero(~self._mines & (minefield.count_around(blanks) == 0)))
        return clicks + Pieces(BitMask.of(grid_of(blanks, 2), blanks)).count

    def reveal(self, cell: kinds.Cell) -> None:
        """Open a cell, and cascade from it if it is blank. Flags stay shut and stop the cascade."""
        cell = kinds.locate(cell, self._mines.shape)
        if self._state != "playing" or self._flags[cell]:
            return
        if not self._is_laid:
            self._lay(self._draw_mines(cell))
        self._open(cell)

    def flag(self, cell: kinds.Cell) -> None:
        """Put a flag on a shut cell, or take it off."""
        cell = kinds.locate(cell, self._mines.shape)
        if self._state == "playing" and not self._opened[cell]:
            self._flags[cell] = not self._flags[cell]

    def chord(self, cell: kinds.Cell) -> None:
        """Open the other neighbours of an opened cell that has as many flags around it as mines.

        If a flag is misplaced, this opens a mine.
        """
        cell = kinds.locate(cell, self._mines.shape)
        block = _block_around(cell)
        is_satisfied = np.count_nonzero(self._flags[block]) == self._counts[cell]
        if self._state == "playing" and self._opened[cell] and is_satisfied:
            corner = [span.start for span in block]
            self._open(*map(tuple, (np.argwhere(~self._opened[block]) + corner).tolist()))

    def _lay(self, mines: Mask) -> None:
        self._mines, self._counts, self._is_laid = mines, minefield.count_around(mines), True

    def _draw_mines(self, first_click: kinds.Cell) -> Mask:
        near = np.zeros_like(self._mines)
        near[_block_around(first_click)] = True
        far = ~near
        near[first_click] = False
        mines = np.zeros_like(near)
        left = self._mine_count
        for zone in (far, near):
            places = np.arange(np.count_nonzero(zone)) < left
            mines[zone] = self._rng.permutation(places)
            left -= int(np.count_nonzero(places))
        return mines

    def _open(self, *cells: kinds.Cell) -> None:
        for cell in cells:
            if not (self._opened[cell] or self._flags[cell]):
                self._opened |= minefield.cascade(cell, ~(self._opened | self._flags), self._counts)
        if (self._opened & self._mines).any():
            self._state = "lost"
        elif (self._opened | self._mines).all():
            self._state = "won"


def _block_around(cell: kinds.Cell) -> tuple[slice, slice]:
    row, column = cell
    return slice(max(row - 1, 0), row + 2), slice(max(column - 1, 0), column + 2)


def _whole(name: str, value: int) -> int:
    try:
        return operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be an integer, not {value!r}") from None


def _check_size(rows: int, columns: int, mines: int) -> None:
    if rows < 1 or columns < 1:
        raise ValueError(f"a {rows}x{columns} board has no cells; give at least 1 row and 1 column")
    if rows * columns > _MAX_CELLS:
        raise ValueError(f"a {rows}x{columns} board is over the limit of {_MAX_CELLS:,} cells")
    if not 0 <= mines < rows * columns:
        raise ValueError(
            f"{mines} mines do not fit a {rows}x{columns} board, where one cell must be free; "
            f"give 0 to {rows * columns - 1}"
        )
