"""`sieve`: merge the small pieces of a map of classes into their neighbours."""

from typing import Any

import floodplane as fp
from floodplane._cli import flags, masks
from floodplane._cli.command import command
from floodplane._cli.flag_types import Size
from floodplane._cli.messages import count, hint
from floodplane._cli.objects import labels_of, relabelled
from floodplane._cli.runner import running
from floodplane._cli.samples import by_index

EXAMPLES = """\b
Examples:
  floodplane sieve landcover.tif -o clean.tif --max-size 9
  floodplane sieve landcover.tif -o clean.tif --max-size 5000m^2 --connectivity 8"""


@command(EXAMPLES)
@flags.files
@flags.max_size("Merge pieces of up to N cells.", required=True)
@flags.threshold
@flags.common(in_blocks=False)
def sieve(max_size: Size, **given: Any) -> None:
    """Give each small piece the class of a large neighbour."""
    with running(given, in_blocks=False) as job:
        source = job.source.viewed(by_index)
        most = max_size.in_cells(source.raster.scale)
        classes = source.each(lambda block: masks.with_nodata(block, labels_of(block)))
        sieved = fp.sieve(classes, most, **job.grid.keywords)
        if not job.deliver(source, sieved, relabelled, "changed").cells:
            hint(f"nothing changed: no piece of up to {count(most, 'cell')} lies by a larger one")
