"""`clear-border`: remove each object that touches the border."""

from typing import Any

import numpy as np

import floodplane as fp
from floodplane._cli import flags, masks
from floodplane._cli.command import command
from floodplane._cli.messages import hint
from floodplane._cli.runner import running
from floodplane._cli.samples import as_codes, as_seen, differ
from floodplane._cli.source import Finished
from floodplane._io.raster import Raster
from floodplane._types import Array

EXAMPLES = """\b
Examples:
  floodplane clear-border nuclei.tif -o inner.tif --connectivity 8
  floodplane clear-border page.png -o clean.png --background white"""


@command(EXAMPLES, "clear-border")
@flags.files
@flags.background
@flags.common()
def clear_border(background: str | None, **given: Any) -> None:
    """Remove each object that touches the border."""
    with running(given) as job:
        source, empty = masks.find_background(job.source, background)
        if not source.find(empty.held_by):
            hint("no cell held the background; if it is another value, name it with --background")

        def labels_of(block: Raster) -> Array:
            return as_codes(as_seen(empty.canvas or block))

        def finish(block: Raster, cleared: Array) -> Finished:
            return Finished(*empty.painted(block, differ(labels_of(block), np.asarray(cleared))))

        labels = source.each(lambda block: masks.with_nodata(block, labels_of(block)))
        blank = as_codes(as_seen(empty.cell)).item()
        cleared = fp.clear_border(labels, background=blank, **job.grid.keywords)
        if not job.deliver(source, cleared, finish, "cleared").cells:
            hint("nothing changed: only background touches the border")
