"""`reveal`: a click on a Minesweeper board."""

import click
import numpy as np

import floodplane as fp
from floodplane import boards
from floodplane._cli import flags, puzzles
from floodplane._cli.command import command
from floodplane._cli.flags import OWN, flag
from floodplane._cli.report import Result

EXAMPLES = """\b
Cells:
  M  hidden mine       E  hidden and empty   X  opened mine
  B  opened, blank     1 to 8  opened, with that many mines around it

\b
Examples:
  floodplane reveal puzzle.txt
  floodplane reveal mines.txt --at 5,0
  floodplane reveal mines.txt --at 0,7 -o mines.txt"""


@command(EXAMPLES, alphabet=puzzles.REVEAL_SYMBOLS)
@flags.board
@flag(
    OWN,
    "--at ROW,COL",
    "The cell to click, counted from 0. Repeatable. Default: the puzzle's own click.",
    flags.INDEX,
    multiple=True,
)
def reveal(board: fp.Raster, at: tuple[tuple[int, int], ...]) -> Result:
    """Click a cell of a Minesweeper board.

    A blank cell opens its neighbours too, and so on.
    """
    clicks = at or [puzzles.own_seed(board) or ()]
    if any(len(cell) != 2 for cell in clicks):
        raise click.UsageError("the click is a row and a column; give one, as in --at 3,0")
    cells = np.asarray(board)
    for row, column in map(list, clicks):
        cells = boards.reveal(cells, (row, column))
    return Result("opened", puzzles.with_symbols(board, cells))
