"""`clear-border`: remove each object that touches the border."""

from typing import Any

import floodplane as fp
from floodplane._cli import flags
from floodplane._cli.command import command
from floodplane._cli.messages import hint
from floodplane._cli.objects import Objects
from floodplane._cli.runner import running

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
        objects = Objects.on(job.source, background)
        options = {"background": objects.background, **job.grid.keywords}
        cleared = fp.clear_border(objects.cells(), **options)
        if not job.deliver(objects.source, cleared, objects.erased, "cleared").cells:
            hint("nothing changed: only background touches the border")
