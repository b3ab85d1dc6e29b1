"""`depressions`: raise each pit in a surface."""

from typing import Any

import numpy as np

import floodplane as fp
from floodplane._cli import flags, masks
from floodplane._cli.command import command
from floodplane._cli.messages import hint
from floodplane._cli.runner import running
from floodplane._cli.source import Finished, replaced
from floodplane._io.raster import Raster
from floodplane._types import Array

EXAMPLES = """\b
Examples:
  floodplane depressions dem.tif -o drained.tif
  floodplane depressions heights.csv --connectivity 4"""


@command(EXAMPLES)
@flags.files
@flags.common(connectivity="full", in_blocks=False)
def depressions(**given: Any) -> None:
    """Raise each pit in a surface until water can run off."""
    with running(given, in_blocks=False) as job:
        source, raster = job.source, job.source.raster
        palette = raster.colors and raster.colors.palette is not None
        if palette or raster.channel_axis is not None or raster.has_symbols:
            raise ValueError("a surface has one height a cell, not colours, bands or symbols")
        # With a negative slope the stored numbers are upside down. Both flips undo themselves.
        flip: Any = np.negative if raster.data.dtype.kind == "f" else np.invert
        if not raster.scaling or raster.scaling[0] > 0:
            flip = np.asarray

        def finish(block: Raster, filled: Array) -> Finished:
            return replaced(block, flip(np.asarray(filled)))

        surface = source.each(lambda block: masks.with_nodata(block, flip(block.data)))
        filled = fp.fill_depressions(surface, **job.grid.keywords)
        if not job.deliver(source, filled, finish, "raised").cells:
            hint("nothing changed: water can already run off from every cell")
