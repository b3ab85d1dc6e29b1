"""`capture`: the surrounded regions of a board."""

from typing import Any

from floodplane import boards
from floodplane._cli import flags
from floodplane._cli.command import command
from floodplane._cli.runner import running
from floodplane._cli.source import replaced
from floodplane.boards._kinds import CAPTURE_SYMBOLS

EXAMPLES = """\b
Examples:
  floodplane capture board.txt
  floodplane capture board.csv -o captured.csv
  echo '["XXX", "XOX", "XXX"]' | floodplane capture -"""


@command(EXAMPLES)
@flags.board
def capture(**given: Any) -> None:
    """Turn each O that is cut off from the border into X.

    BOARD is a text grid of X and O, or - for standard input.
    """
    with running(given, in_blocks=False, alphabet=CAPTURE_SYMBOLS) as job:
        job.deliver(job.source, boards.capture(job.source.raster.data), replaced, "captured")
