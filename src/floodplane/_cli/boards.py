"""`capture` and `reveal`: the board jobs, on text grids."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import click
from numpy.typing import NDArray

from .. import _formats as formats
from .. import boards
from .._board import CAPTURE_SYMBOLS, REVEAL_SYMBOLS
from .._formats import text
from .._formats.base import STDIO, Raster
from .._formats.kinds import KINDS, TEXT
from .._symbols import codes_of
from .messages import say
from .options import PATH, Numbers
from .report import Report

CAPTURE_EXAMPLES = """\b
Examples:
  floodplane capture board.txt
  floodplane capture board.csv -o captured.csv
  echo '["XXX", "XOX", "XXX"]' | floodplane capture -"""

REVEAL_EXAMPLES = """\b
Cells:
  M  hidden mine       E  hidden and empty   X  opened mine
  B  opened, blank     1 to 8  opened, with that many mines around it

\b
Examples:
  floodplane reveal mines.txt --at 5,0
  floodplane reveal mines.txt --at 0,7 -o mines.txt
  echo '["EEEE", "EEEM"]' | floodplane reveal - --at 0,0"""

_board = click.argument("source", metavar="BOARD", type=PATH)
_output = click.option(
    "-o",
    "--output",
    type=PATH,
    metavar="OUT",
    help="The file to write, which may be BOARD. Without it the board is printed.",
)
_json = click.option("--json", "as_json", is_flag=True, help="Print a report, and nothing else.")


@click.command(epilog=CAPTURE_EXAMPLES)
@_board
@_output
@_json
def capture(source: Path, output: Path | None, as_json: bool) -> None:
    """Turn each O that is cut off from the border into X.

    BOARD is a text grid of X and O, or - for standard input.
    """
    _run(boards.capture, CAPTURE_SYMBOLS, "captured", source, output, as_json)


@click.command(epilog=REVEAL_EXAMPLES)
@_board
@click.option(
    "--at",
    type=Numbers("3,0", whole=True),
    required=True,
    multiple=True,
    metavar="ROW,COL",
    help="The cell to click, counted from 0. Repeatable.",
)
@_output
@_json
def reveal(
    source: Path, at: tuple[tuple[int, int], ...], output: Path | None, as_json: bool
) -> None:
    """Click a cell of a Minesweeper board.

    BOARD is a text grid, or - for standard input.
    """
    if any(len(cell) != 2 for cell in at):
        raise click.UsageError("--at takes a row and a column, as in --at 3,0")

    def click_all(board: NDArray[Any]) -> NDArray[Any]:
        for cell in at:
            board = boards.reveal(board, cell)
        return board

    _run(click_all, REVEAL_SYMBOLS, "opened", source, output, as_json)


def _run(
    job: Callable[[NDArray[Any]], NDArray[Any]],
    symbols: str,
    verb: str,
    source: Path,
    output: Path | None,
    as_json: bool,
) -> None:
    if as_json and output == STDIO:
        raise click.UsageError("--json needs standard output to itself; give -o a file's name")
    if output:
        formats.check_output(output)
    with formats.blaming(source):
        board = _read(source, symbols)
        try:
            result = job(board.data)
        except IndexError as error:
            raise ValueError(error) from error
    report = Report.of(codes_of(result) != codes_of(board.data), (0, 1), board)
    if output or not as_json:
        formats.write(replace(board, data=result), output or STDIO)
    if as_json:
        with formats.blaming(Path("standard output")):
            click.echo(report.to_json())
    say(report.summary(verb) + (f"; wrote {output}" if output not in (None, STDIO) else ""))


def _read(path: Path, symbols: str) -> Raster:
    """A board is text, whatever its extension, unless that is another format's."""
    if any(path.name.lower().endswith(kind.suffixes) for kind in KINDS if kind is not TEXT):
        return formats.read(path)
    return replace(text.read(path, alphabet=symbols), origin=TEXT.name)
