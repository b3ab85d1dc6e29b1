"""The kinds of board that callers hold, each read or painted and given back as the same kind."""

import operator
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from floodplane import _engine
from floodplane._ops.flood import fill, flood
from floodplane._symbols import codes_of
from floodplane._types import Array

Board = Sequence[Sequence[object]] | Array
Cell = tuple[int, int]

CAPTURE_SYMBOLS = "XO"
REVEAL_SYMBOLS = "MEBX12345678"


def shape_of(board: Board, in_place: bool) -> tuple[int, int]:
    """Check that `board` is a rectangle, and one that can be edited if it is to be."""
    if isinstance(board, np.ndarray):
        if board.ndim != 2 and board.shape != (0,):
            raise ValueError(f"a board has rows and columns, but this array is {board.ndim}-D")
        if in_place and not board.flags.writeable:
            raise ValueError("the board is read-only; leave out in_place=True to get a new one")
        return len(board), board.shape[-1]
    if not isinstance(board, (list, tuple)):
        hint = "; split it into rows, as in board.split()" if isinstance(board, str) else ""
        raise TypeError(
            "a board is a list of lists, a list of strings or a 2-D array, "
            f"not {type(board).__name__}{hint}"
        )
    if in_place and isinstance(board, tuple):
        raise TypeError("a tuple cannot be edited; leave out in_place=True to get a new board")
    if (index := _engine.core.first_odd_row(board)) >= 0:
        if not isinstance(row := board[index], list | tuple | str):
            raise TypeError(f"row {index} is {type(row).__name__}, not a list or a string")
        raise ValueError(
            f"row {index}, column {min(len(row), len(board[0]))}: this row has length "
            f"{len(row)} and row 0 has length {len(board[0])}; all rows must be equally long"
        )
    return len(board), len(board[0]) if board else 0


def locate(cell: Cell, shape: tuple[int, ...]) -> Cell:
    """Check a cell, and count a negative row or column from the end."""
    try:
        row, column = map(operator.index, cell)
    except (TypeError, ValueError):
        raise TypeError(f"a cell is two integers, (row, column), not {cell!r}") from None
    rows, columns = shape
    if not (-rows <= row < rows and -columns <= column < columns):
        raise IndexError(
            f"cell ({row}, {column}) is outside the {rows}x{columns} board; "
            "rows and columns count from 0"
        )
    return row % rows, column % columns


def read_codes(board: Board, shape: tuple[int, int], alphabet: str) -> Array:
    """Read the board's symbols as ASCII codes. One that is not in `alphabet` is an error."""
    if isinstance(board, np.ndarray) and board.dtype.kind + str(board.itemsize) in ("U4", "S1"):
        codes = np.minimum(codes_of(np.asarray(board)), 255).astype(np.uint8).tobytes()
    else:
        codes = b"".join(map(_ascii, board))
    if unknown := codes.translate(None, alphabet.encode()):
        row, column = divmod(codes.index(unknown[0]), shape[1])
        found = board.item(row, column) if isinstance(board, np.ndarray) else board[row][column]
        raise ValueError(
            f"row {row}, column {column}: {found!r} is not one of {', '.join(map(repr, alphabet))}"
        )
    return np.ndarray(shape, np.uint8, codes)


def write_codes(board: Board, before: Array, after: Array, in_place: bool) -> Board:
    """Return the board with other ASCII codes than it had."""
    if isinstance(board, np.ndarray):
        result = board if in_place else board.copy()
        symbols = after.view("S1") if board.dtype.kind == "S" else after.astype("u4").view("U1")
        if board.size:  # an empty one may have any dtype
            np.copyto(result, symbols, where=after != before)
        return result
    old, new, width = before.tobytes().decode(), after.tobytes().decode(), after.shape[1]
    rows = {}
    for index in range(len(board)):
        if not old.startswith(row := new[index * width : (index + 1) * width], index * width):
            rows[index] = row
    return _replace_rows(board, rows, in_place)


def recolor_strings(board: Array, cell: Cell, color: object, in_place: bool) -> Array:
    """Recolour an array of strings, unless it would have to cut the colour short or convert it."""
    if board.dtype.kind not in "US":
        raise TypeError(f"a board holds numbers or symbols, not {board.dtype}")
    if board.dtype.kind == "S" and isinstance(color, str) and color.isascii():
        color = color.encode()
    if not (isinstance(color, str | bytes) and color and _survives(color, board.dtype)):
        raise ValueError(
            f"color {color!r} does not fit an array of {board.dtype.str[1:]}; "
            "give a string that does, or convert the board, as in board.tolist()"
        )
    result = board if in_place else board.copy()
    if board.itemsize == np.dtype(f"{board.dtype.kind}1").itemsize:
        codes = codes_of(np.asarray(result))
        fill(codes, cell, ord(color), out=codes)
    else:
        result[flood(np.asarray(board == board[cell]), cell)] = color
    return result


def recolor_objects(board: Board, cell: Cell, color: object, in_place: bool) -> Board:
    """Recolour cells that may hold anything. As in the engine, NaN equals NaN."""
    rows = _engine.core.recolored_rows(board, *cell, color)
    if isinstance(board, np.ndarray):
        result = board if in_place else board.copy()
        for index, cells in rows.items():
            result[index] = np.fromiter(cells, object)  # an RGB tuple is one value and not three
        return result
    if not _is_symbol(color):
        for index in rows:
            if isinstance(board[index], str):
                raise ValueError(
                    f"color {color!r} does not fit a board of strings, whose cells are one "
                    "character; give one character, or make the rows lists"
                )
    return _replace_rows(board, rows, in_place)


def _replace_rows(
    board: Sequence[Sequence[object]], new_rows: Mapping[int, Sequence[Any]], in_place: bool
) -> Board:
    result: Any = board if in_place else [row[:] for row in board]
    if in_place and _engine.core.repeats_a_row(board):
        # In [[0] * 3] * 3 one list stands for every row, so all but its first use need their own.
        seen = set()
        for index, row in enumerate(board):
            if id(row) in seen:
                result[index] = row[:]
            seen.add(id(row))
    for index, cells in new_rows.items():
        if isinstance(row := result[index], list):
            row[:] = cells
        elif isinstance(row, str):
            result[index] = cells if isinstance(cells, str) else "".join(cells)
        else:
            result[index] = tuple(cells)
    return tuple(result) if isinstance(board, tuple) else result


def _ascii(row: Sequence[Any]) -> bytes:
    """Return a byte for each cell, with ? for whatever is not one ASCII character."""
    if isinstance(row, str):
        return row.encode("ascii", "replace")
    try:
        text = "".join(row)
        if len(text) == len(row) and all(row):  # none is empty, so none is longer either
            return text.encode("ascii", "replace")
    except TypeError:
        pass
    return _ascii("".join(cell if _is_symbol(cell) else "?" for cell in row))


def _is_symbol(cell: object) -> bool:
    return isinstance(cell, str) and len(cell) == 1


def _survives(color: str | bytes, dtype: np.dtype[np.generic]) -> bool:
    return isinstance(color, str) == (dtype.kind == "U") and np.array(color, dtype).item() == color
