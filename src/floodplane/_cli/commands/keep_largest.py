"""`keep-largest`: keep the largest pieces of each value."""

from typing import Any

import click

import floodplane as fp
from floodplane._cli import flags, messages
from floodplane._cli.command import command
from floodplane._cli.objects import Objects
from floodplane._cli.runner import running

EXAMPLES = """\b
Examples:
  floodplane keep-largest organs.nii.gz -o clean.nii.gz
  floodplane keep-largest ct.nii.gz -o bones.nii.gz --above 300 --count 2"""


@command(EXAMPLES, "keep-largest")
@flags.files
@flags.flag(
    flags.OWN,
    "--count N",
    "How many pieces of each value to keep. Default: 1.",
    click.IntRange(min=1),
    default=1,
)
@flags.background
@flags.common()
def keep_largest(count: int, background: str | None, **given: Any) -> None:
    """Keep the largest connected piece of each value."""
    with running(given) as job:
        objects = Objects.on(job.source, background)
        options = {"background": objects.background, **job.grid.keywords}
        kept = fp.keep_largest(objects.cells(), count, **options)
        if not job.deliver(objects.source, kept, objects.erased, "removed").cells:
            messages.hint(f"nothing changed: no value has over {messages.count(count, 'piece')}")
