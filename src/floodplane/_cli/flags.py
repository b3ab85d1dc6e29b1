"""The flags that several commands share."""

import inspect
from collections.abc import Callable
from dataclasses import fields
from functools import partial, reduce
from typing import Any, TypeVar

import click

from floodplane._cli.flag_types import (
    PATH,
    Numbers,
    Size,
    explaining,
    parse_bytes,
    parse_connectivity,
)
from floodplane._io.files import MAX_BYTES

T = TypeVar("T")
Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

# The headings of --help. A command's own flags come under the first.
HEADINGS = OWN, SEEDS, RULE, OUTPUT, INPUT, GRID = (
    *("Options", "Where to start", "Which cells to enter"),
    *("Output", "Reading the input", "Neighbours and threads"),
)


class Flag(click.Option):
    def __init__(self, *arguments: Any, heading: str, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.heading = heading


def flag(heading: str, usage: str, text: str, kind: Any = None, **options: Any) -> Decorator:
    """`usage` is its names, any other name for the parameter, and in capitals its value's."""
    *names, last = usage.split()
    kind = explaining(kind) if inspect.isroutine(kind) else kind
    if last.isupper():
        options |= {"metavar": last, "type": kind}
    else:
        names, options = [*names, last], options | ({"type": kind} if kind else {"is_flag": True})
    return click.option(*names, cls=Flag, heading=heading, help=text, **options)


def take(group: type[T], options: dict[str, Any]) -> T:
    """Build a dataclass from the options that have its fields' names."""
    names = {field.name for field in fields(group)}  # type: ignore[arg-type]
    return group(**{name: options[name] for name in names & options.keys()})


def _together(*decorators: Decorator) -> Decorator:
    return lambda command: reduce(lambda inner, outer: outer(inner), decorators[::-1], command)


def _in_and_out(name: str, printed: str) -> Decorator:
    output = f"The file to write, which may be {name}. Without it {printed} is printed."
    titles = "The number of lines above a text grid. Default: a guess."
    return _together(
        click.argument("source", metavar=f"{name}...", type=PATH, nargs=-1, required=True),
        flag(OUTPUT, "-o --output OUT", output, PATH),
        flag(
            OUTPUT, "--output-dir DIR", "Write each of many inputs here, under its own name.", PATH
        ),
        flag(OUTPUT, "--json as_json", "Print a report, and nothing else."),
        flag(INPUT, "--title-lines N", titles, click.IntRange(min=0)),
    )


files = _in_and_out("IN", "a text grid")
board = _in_and_out("BOARD", "the board")

_LEVELS, _AXES = Numbers("0.5 or 10,20,30"), Numbers("1,2", whole=True)
_INDEX, _POINT = Numbers("12,30", whole=True), Numbers("642900,8275000", finite=True)
_seed = partial(flag, SEEDS, multiple=True)

seeds = _together(
    _seed("--at I,J[,K]", "A seed in array order, from 0: row, then column. Repeatable.", _INDEX),
    _seed("--xy X,Y", "A seed as an image viewer shows it, from the top left. Repeatable.", _INDEX),
    _seed("--map on_map X,Y", "A seed in the file's coordinate system. Repeatable.", _POINT),
    _seed(
        "--from start",
        "Start all along the border, or start in nodata and cross it.",
        click.Choice(["border", "nodata"]),
    ),
    flag(SEEDS, "--seeds seeds_file FILE", "Start in every cell of this mask.", PATH),
    flag(RULE, "--where FILE", "Enter only the cells of this mask.", PATH),
)

rule = _together(
    flag(RULE, "--tolerance T", "Enter cells within T of the seed. Default: equal ones.", _LEVELS),
    flag(
        RULE,
        "--compare",
        "What --tolerance is measured from: the seed (default), or the cell a step leaves.",
        click.Choice(["seed", "neighbor"]),
        default="seed",
    ),
    flag(RULE, "--low V", "Enter cells of V or more.", _LEVELS),
    flag(RULE, "--high V", "Enter cells of V or less.", _LEVELS),
    flag(RULE, "--boundary V", "Enter every cell that is not V."),
)

threshold = _together(
    flag(INPUT, "--above T", "First turn the input into the mask of cells above T.", _LEVELS),
    flag(INPUT, "--below T", "The same for cells below T. With both, those between.", _LEVELS),
)

_BACKGROUND = "The number, colour or symbol of empty cells. Default: 0, or transparent."
background = _together(flag(OWN, "--background V", _BACKGROUND), threshold)

depth = flag(OUTPUT, "--depth OUT", "Also write the depth of the water.", PATH)
table = flag(OUTPUT, "--table CSV", "Also write a table, with a row for each.", PATH)


def max_size(text: str, **options: Any) -> Decorator:
    return flag(OWN, "--max-size N", f"{text} N may be a size, as in 5mm^3.", Size.parse, **options)


def common(connectivity: str = "1", *, flat: bool = False, in_blocks: bool = True) -> Decorator:
    """The grid, the preview and how to read the input, less what a command has no use for."""
    steps = (
        "How many axes a step may move along, or 'full'; or 4 or 8 neighbours in 2-D, "
        f"6, 18 or 26 in 3-D. Default: {connectivity}."
    )
    limit = f"{MAX_BYTES >> 30}G"
    too_large = f"Refuse an input that unpacks to more. Default: {limit}."
    of_any_grid = [
        flag(
            GRID, "--axes A,B", "The connected axes; slices across the others stand alone.", _AXES
        ),
        flag(GRID, "--wrap A,B", "Axes whose two ends are joined.", _AXES),
        flag(INPUT, "--nodata V", "The missing value, in place of any that the file declares."),
        flag(INPUT, "--channel C", "Work on one channel, counted from 0.", int),
        flag(INPUT, "--each-channel", "Work on each channel as an image of its own."),
        flag(INPUT, "--match-case", "In a text grid, tell small letters from capitals."),
    ]
    scheduler = flag(GRID, "--scheduler ADDRESS", "The Dask cluster on which to work on Zarr.")
    return _together(
        flag(GRID, "--connectivity N", steps, parse_connectivity, default=connectivity),
        *([] if flat else of_any_grid),
        flag(GRID, "--workers N", "Threads. Default: as many as help.", click.IntRange(min=1)),
        *([scheduler] if in_blocks else []),
        flag(
            INPUT,
            "--channel-axis A",
            "The axis of colours or bands, if the file does not say.",
            int,
        ),
        flag(OUTPUT, "--preview PNG", "Also draw the region over the input.", PATH),
        flag(INPUT, "--max-bytes SIZE", too_large, parse_bytes, default=limit),
    )
