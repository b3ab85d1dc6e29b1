"""The `play` command."""

import importlib.util
import os
import re
import sys

import click

_LEVELS = {"beginner": (9, 9, 10), "intermediate": (16, 16, 40), "expert": (16, 30, 99)}
_MAX_SIDE = 1000

_EXAMPLES = """\b
Keys:
  arrows, hjkl   move
  space, enter   open a cell, or chord on an opened number (left click)
  f              put or lift a flag (right click)
  c              chord (middle click)
  r              restart
  q              quit

\b
Examples:
  floodplane play
  floodplane play --level expert
  floodplane play --size 12x20 --mines 30 --seed 7"""


@click.command(epilog=_EXAMPLES)
@click.option(
    "--level",
    type=click.Choice(list(_LEVELS), case_sensitive=False),
    help="9x9 with 10 mines (the default), 16x16 with 40, or 16x30 with 99.",
)
@click.option("--size", metavar="RxC", help="Rows and columns of a custom board.")
@click.option("--mines", type=int, metavar="N", help="How many mines a custom board has.")
@click.option("--seed", type=click.IntRange(min=0), metavar="N", help="Make the boards repeatable.")
def play(level: str | None, size: str | None, mines: int | None, seed: int | None) -> int:
    """Play Minesweeper in the terminal."""
    import numpy as np

    from floodplane.mines import Game

    rows, columns, mines = _board_size(level, size, mines)
    try:
        Game(rows, columns, mines)
    except ValueError as error:
        raise click.UsageError(str(error)) from error
    if importlib.util.find_spec("textual") is None:
        raise click.ClickException("the game needs an extra: pip install 'floodplane[play]'")
    if not _has_terminal():
        raise click.ClickException(
            "the game needs an interactive terminal; run it in one, with nothing redirected"
        )
    from floodplane.mines._terminal import Minesweeper

    rng = np.random.default_rng(seed)
    app = Minesweeper(lambda: Game(rows, columns, mines, rng=rng), mines)
    app.run()
    return app.return_code or 0


def _board_size(level: str | None, size: str | None, mines: int | None) -> tuple[int, int, int]:
    if size is None and mines is None:
        return _LEVELS[level or "beginner"]
    if level is not None:
        raise click.UsageError("give either --level, or --size and --mines")
    if size is None or mines is None:
        raise click.UsageError("--size and --mines go together, as in --size 12x20 --mines 30")
    match = re.fullmatch(r"\s*(\d{1,9})\s*[xX,\u00d7]\s*(\d{1,9})\s*", size)
    if not match:
        raise click.UsageError(f"--size {size} is not rows x columns, as in 12x20")
    rows, columns = int(match[1]), int(match[2])
    if max(rows, columns) > _MAX_SIDE:
        raise click.UsageError(f"--size {size} is over the limit of {_MAX_SIDE} rows or columns")
    return rows, columns, mines


def _has_terminal() -> bool:
    streams = sys.stdin, sys.stdout, sys.stderr
    return all(s is not None and s.isatty() for s in streams) and os.environ.get("TERM") != "dumb"
