"""`keep`: keep the pieces whose measurements lie within limits."""

import contextlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

import floodplane as fp
from floodplane._cli import flags
from floodplane._cli.command import command
from floodplane._cli.flag_types import SECOND_FILE
from floodplane._cli.flags import OWN, flag
from floodplane._cli.label_tables import with_pieces_left
from floodplane._cli.report import Result

EXAMPLES = """\b
Examples:
  floodplane keep in.tif -o round.tif --min area=20um^2 --min circularity=0.8
  floodplane keep nuclei.tif -o dim.tif --intensity stain.tif --max mean=90
  floodplane keep cells.tif -o whole.tif --max touches_border=0"""

Limit = tuple[str, float | str]


def _parse_limit(text: str) -> Limit:
    name, _, limit = (part.strip() for part in text.rpartition("="))
    if not (name and limit):
        raise ValueError(f"{text!r} is not a column and its limit, as in circularity=0.8")
    for number in (int, float):
        with contextlib.suppress(ValueError):
            return name, number(limit)
    return name, limit


@command(EXAMPLES)
@flags.files
@flag(
    OWN,
    "--min lows COLUMN=V",
    "Keep pieces with at least V in a column of the table, as in area=20um^2. Repeatable.",
    _parse_limit,
    multiple=True,
)
@flag(OWN, "--max highs COLUMN=V", "The same for at most V.", _parse_limit, multiple=True)
@flags.background
@flags.binary
@flags.only
@flags.spacing
@flags.table
@flag(
    OWN, "--intensity FILE", "The image whose mean, median and the like are measured.", SECOND_FILE
)
@flags.common()
def keep(
    image: fp.Raster,
    lows: Sequence[Limit],
    highs: Sequence[Limit],
    table: Path | None = None,
    columns: Sequence[str] = (),
    **given: Any,
) -> Result:
    """Filter objects by size, shape or intensity.

    As in ImageJ's Analyze Particles, a connected component stays if its measurements lie within the
    limits. The others become background.
    """
    if not (lows or highs):
        raise click.UsageError("give a limit, as in --min cells=20 or --max mean=90")
    low, high = _by_column("--min", lows), _by_column("--max", highs)
    limits = {name: (low.get(name), high.get(name)) for name in low | high}
    kept = fp.keep(image, limits, **given)
    none = "nothing changed: every piece is within the limits"
    result = Result("removed", kept, none)
    if not table:
        return result
    given.pop("only", None)
    return with_pieces_left(result, fp.measure(kept, columns=[*limits, *columns], **given))


def _by_column(name: str, limits: Sequence[Limit]) -> dict[str, float | str]:
    if len(by_column := dict(limits)) < len(limits):
        raise click.UsageError(f"{name} names a column twice; give each one limit")
    return by_column
