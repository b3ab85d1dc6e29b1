"""`fill`: paint the region that some seeds reach."""

from functools import partial
from typing import Any

import click
import numpy as np

import floodplane as fp
from floodplane._cli import flags, options, puzzles
from floodplane._cli.command import command
from floodplane._cli.flag_types import SECOND_FILE
from floodplane._cli.flags import OWN, flag
from floodplane._cli.hints import on_fill
from floodplane._cli.report import Result

EXAMPLES = """\b
Examples:
  floodplane fill drawing.png -o painted.png --xy 70,160 --value tomato
  floodplane fill drawing.png -o fish.png --xy 228,143 --value red --gap 6
  floodplane fill photo.jpg -o out.png --xy 9,9 --tolerance 30 --value "#08f"
  floodplane fill ink.png --onto flat.png -o flat.png --xy 9,9 --value tan
  floodplane fill maze.txt --at 1,1 --value o
  floodplane fill puzzle.txt"""

_PIXELS: dict[str, Any] = {"kind": click.IntRange(min=0), "default": 0}
_BRUSH = ("gap", "specks", "grow", "antialias")


@command(EXAMPLES)
@flags.files
@flag(OWN, "--value V", "What to paint: a number, R,G,B, a colour's name or hex, or a symbol.")
@flags.seeds
@flags.rule
@flags.compare
@flag(OWN, "--gap N", "Do not leak through breaks of up to N pixels in a line.", **_PIXELS)
@flag(OWN, "--antialias", "Blend into the soft edges of lines, leaving no halo.")
@flag(OWN, "--grow N", "Paint N pixels under the lines, but into no other area.", **_PIXELS)
@flags.specks
@flag(OWN, "--onto FILE", "Paint on this layer, which is to lie under IN.", SECOND_FILE)
@flags.common()
def fill(
    image: fp.Raster,
    seeds: list[Any],
    value: str | None = None,
    onto: fp.Raster | None = None,
    **given: Any,
) -> Result:
    """Paint the region around a seed (flood fill).

    This is a paint bucket for pictures, volumes, maps and text grids. A pasted puzzle's own sr, sc
    and color are used where no flag is given.
    """
    if not seeds and (seed := puzzles.own_seed(image)):
        seeds = [np.array([seed])]
    if (value := puzzles.own_value(image) if value is None else value) is None:
        raise click.UsageError("give --value, to say what to paint")
    brush = {name: given.pop(name) for name in _BRUSH}
    if any(brush.values()) or onto is not None:
        from floodplane import paint

        rule: dict[str, Any] = given | {
            "onto": onto,
            "tolerance": options.out_of_255(image, given.get("tolerance", (0,))),
        }
        filled = paint.bucket(image, options.required(seeds), value, **rule, **brush)
    else:
        filled = fp.fill(image, options.required(seeds), value, **given)
    return Result("filled", filled, advise=partial(on_fill, image, seeds, value, given))
