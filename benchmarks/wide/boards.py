"""The three jobs on boards against plain Python, and text grids through the command."""

import copy
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import workloads

from floodplane import boards
from wide import Row

Board = list[list[Any]]

AROUND = [(down, right) for down in (-1, 0, 1) for right in (-1, 0, 1) if down or right]


def spread(board: Board, todo: list[tuple[int, int]], old: object, new: object) -> Board:
    height, width = len(board), len(board[0])
    while todo:
        row, column = todo.pop()
        if 0 <= row < height and 0 <= column < width and board[row][column] == old:
            board[row][column] = new
            todo += (row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)
    return board


def capture(board: Board) -> Board:
    height, width = len(board), len(board[0])
    border = [(row, column) for row in range(height) for column in (0, width - 1)]
    border += [(row, column) for row in (0, height - 1) for column in range(width)]
    marked = spread([list(row) for row in board], border, "O", "+")
    return [["O" if cell == "+" else "X" for cell in row] for row in marked]


def recolor(board: Board, cell: tuple[int, int], color: object) -> Board:
    return spread([list(row) for row in board], [cell], board[cell[0]][cell[1]], color)


def reveal(board: Board, cell: tuple[int, int]) -> Board:
    board, todo = [list(row) for row in board], [cell]
    height, width = len(board), len(board[0])
    while todo:
        row, column = todo.pop()
        if board[row][column] == "E":
            near = [(row + down, column + right) for down, right in AROUND]
            near = [(r, c) for r, c in near if 0 <= r < height and 0 <= c < width]
            mines = sum(board[r][c] == "M" for r, c in near)
            board[row][column] = str(mines) if mines else "B"
            if not mines:
                todo += near
    return board


def symbols(side: int, share: float, rare: str, usual: str) -> Board:
    cells = np.where(workloads.noise((side, side), share), rare, usual)
    cells[:2, :2] = usual
    return cells.tolist()


def jobs(side: int) -> Iterator[tuple[str, Callable[..., Any], Callable[..., Board], tuple]]:
    yield "`capture`", boards.capture, capture, (symbols(side, 0.5, "O", "X"),)
    yield "`reveal`", boards.reveal, reveal, (symbols(side, 0.05, "M", "E"), (0, 0))
    for part, walls in {"a few": 0.7, "most": 0.2}.items():
        arguments = symbols(side, walls, "#", "."), (0, 0), "~"
        yield f"`recolor` of {part} cells", boards.recolor, recolor, arguments


def on_strings(script: Callable[..., Board], *arguments: object) -> list[str]:
    return ["".join(row) for row in script(*arguments)]


def on_array(script: Callable[..., Board], board: workloads.Array, *others: object) -> object:
    return np.array(script(board.tolist(), *others))


def in_memory() -> Iterator[Row]:
    for side in (4, 50, 500):
        for job, function, script, (board, *others) in jobs(side):
            for kind, given, theirs in (
                ("lists", board, script),
                ("strings", ["".join(row) for row in board], partial(on_strings, script)),
                ("an array", np.array(board), partial(on_array, script)),
            ):
                calls = partial(function, given, *others), partial(theirs, given, *others)
                yield Row(f"{job}, {side}² as {kind}", "plain Python", *calls, check=np.array_equal)

    def there_and_back(paint: Callable[[Board, int], object], board: Board) -> Board:
        paint(board, 2)
        paint(board, 0)
        return board

    board = (np.array(symbols(50, 0.7, "#", ".")) == "#").astype(int).tolist()
    ours, theirs = (
        partial(there_and_back, paint, copy.deepcopy(board))
        for paint in (
            lambda board, color: boards.recolor(board, (0, 0), color, in_place=True),
            lambda board, color: spread(board, [(0, 0)], board[0][0], color),
        )
    )
    yield Row("`recolor` of a few cells in place, 50² as lists", "plain Python", ours, theirs)


SCRIPT = """
import csv, json, sys
import numpy as np
from scipy import ndimage
with open(sys.argv[1]) as file:
    board = {}
board = np.where(ndimage.binary_fill_holes(np.array(board) == "X"), "X", "O").tolist()
with open(sys.argv[2], "w", newline="") as file:
    {}
"""
# For each suffix: how to read `file`, and how to write `board` to it.
TEXT = {
    ".json": ("json.load(file)", "file.write(json.dumps(board))"),
    ".csv": ("list(csv.reader(file))", "csv.writer(file, lineterminator='\\n').writerows(board)"),
    ".txt": (
        "[list(line) for line in file.read().split()]",
        "file.writelines(''.join(row) + '\\n' for row in board)",
    ),
}


def written_by(output: Path, *arguments: object) -> bytes:
    output.unlink(missing_ok=True)
    subprocess.run([sys.executable, *map(str, arguments), output], check=True, capture_output=True)
    return output.read_bytes()


def in_files(folder: Path) -> Iterator[Row]:
    board = symbols(1000, 0.5, "O", "X")
    texts = {
        ".json": str(board).replace("'", '"'),
        ".csv": "".join(",".join(row) + "\n" for row in board),
        ".txt": "".join("".join(row) + "\n" for row in board),
    }
    for suffix, text in texts.items():
        source, output = folder / f"board{suffix}", folder / f"captured{suffix}"
        source.write_text(text, newline="")
        ours = partial(written_by, output, "-m", "floodplane", "capture", source, "-o")
        theirs = partial(written_by, output, "-c", SCRIPT.format(*TEXT[suffix]), source)
        job = f"The command `capture`, 1000² as `{suffix}`"
        yield Row(job, "a script with SciPy", ours, theirs, check=bytes.__eq__)


def rows(folder: Path) -> Iterator[Row]:
    yield from in_memory()
    yield from in_files(folder)
