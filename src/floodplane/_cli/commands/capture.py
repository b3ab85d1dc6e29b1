"""`capture`: the surrounded regions of a board."""

import numpy as np

import floodplane as fp
from floodplane import boards
from floodplane._cli import flags, puzzles
from floodplane._cli.command import command
from floodplane._cli.report import Result

EXAMPLES = """\b
Examples:
  floodplane capture board.txt
  floodplane capture board.csv -o captured.csv
  floodplane capture boards/*.txt --output-dir captured"""


@command(EXAMPLES, alphabet=puzzles.CAPTURE_SYMBOLS)
@flags.board
def capture(board: fp.Raster) -> Result:
    """Capture the surrounded regions of a board of X and O.

    Each O that is cut off from the border becomes X.
    """
    return Result("captured", puzzles.with_symbols(board, boards.capture(np.asarray(board))))
