"""`remove-small`: remove the pieces up to a size."""

from typing import Any

import floodplane as fp
from floodplane._cli import flags
from floodplane._cli.command import command
from floodplane._cli.flag_types import Size
from floodplane._cli.messages import count, hint
from floodplane._cli.objects import Objects
from floodplane._cli.runner import running

EXAMPLES = """\b
Examples:
  floodplane remove-small organs.nii.gz -o clean.nii.gz --max-size 50mm^3
  floodplane remove-small page.png -o clean.png --background white --max-size 4"""


@command(EXAMPLES, "remove-small")
@flags.files
@flags.max_size("Remove pieces of up to N cells.", required=True)
@flags.background
@flags.common()
def remove_small(max_size: Size, background: str | None, **given: Any) -> None:
    """Remove each small connected piece of one value."""
    with running(given) as job:
        most = max_size.in_cells(job.source.raster.scale)
        objects = Objects.on(job.source, background)
        options = {"background": objects.background, **job.grid.keywords}
        left = fp.remove_small(objects.cells(), most, **options)
        if not job.deliver(objects.source, left, objects.erased, "removed").cells:
            hint(f"nothing changed: there is no piece of up to {count(most, 'cell')}")
