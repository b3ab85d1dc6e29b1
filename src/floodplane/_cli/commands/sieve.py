"""`sieve`: merge the small pieces of a map of classes into their neighbours."""

from typing import Any

import floodplane as fp
from floodplane._cli import flags
from floodplane._cli.command import command
from floodplane._cli.report import Result

EXAMPLES = """\b
Examples:
  floodplane sieve landcover.tif -o clean.tif --max-size 9
  floodplane sieve landcover.tif -o clean.tif --max-size 2ha --connectivity 8"""


@command(EXAMPLES)
@flags.files
@flags.max_size("Merge pieces of size N or less.", required=True)
@flags.threshold
@flags.common(in_blocks=False)
def sieve(image: fp.Raster, **given: Any) -> Result:
    """Merge small patches of a class map into larger ones.

    Each small piece takes the class of a large neighbour, as with GDAL's sieve filter.
    """
    none = "nothing changed: no piece within --max-size lies by a larger one"
    return Result("changed", fp.sieve(image, **given), none)
