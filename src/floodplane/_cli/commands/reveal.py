"""`reveal`: a click on a Minesweeper board."""

from typing import Any

import click

from floodplane import boards
from floodplane._cli import flags
from floodplane._cli.command import command
from floodplane._cli.flag_types import Numbers
from floodplane._cli.runner import running
from floodplane._cli.source import replaced
from floodplane.boards._kinds import REVEAL_SYMBOLS

EXAMPLES = """\b
Cells:
  M  hidden mine       E  hidden and empty   X  opened mine
  B  opened, blank     1 to 8  opened, with that many mines around it

\b
Examples:
  floodplane reveal mines.txt --at 5,0
  floodplane reveal mines.txt --at 0,7 -o mines.txt
  echo '["EEEE", "EEEM"]' | floodplane reveal - --at 0,0"""


@command(EXAMPLES)
@flags.board
@click.option(
    "--at",
    type=Numbers("3,0", whole=True),
    required=True,
    multiple=True,
    metavar="ROW,COL",
    help="The cell to click, counted from 0. Repeatable.",
)
def reveal(at: tuple[tuple[int, int], ...], **given: Any) -> None:
    """Click a cell of a Minesweeper board.

    BOARD is a text grid, or - for standard input.
    """
    if any(len(cell) != 2 for cell in at):
        raise click.UsageError("--at takes a row and a column, as in --at 3,0")
    with running(given, in_blocks=False, alphabet=REVEAL_SYMBOLS) as job:
        board = job.source.raster.data
        for cell in at:
            board = boards.reveal(board, cell)
        job.deliver(job.source, board, replaced, "opened")
