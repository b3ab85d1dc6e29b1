"""The flags that several commands share."""

import inspect
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import click

from floodplane._cli import flag_types as types
from floodplane._cli.flag_types import PATH, SECOND_FILE, Cell, Numbers
from floodplane._io.contract import MAX_BYTES

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

# The headings of --help. A command's own flags come under the first.
HEADINGS = (
    OWN := "Options",
    SEEDS := "Where to start",
    RULE := "Which cells to enter",
    WALLS := "Walls",
    OBJECTS := "What counts as an object",
    TABLE := "Table of measurements",
    OUTPUT := "Output",
    INPUT := "Input",
    TEXT := "Text grids",
    GRID := "Neighbours and spacing",
    BORDER := "The border",
    RUNNING := "Running",
)


class Flag(click.Option):
    def __init__(self, *arguments: Any, heading: str, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.heading = heading

    def get_help_record(self, ctx: click.Context) -> tuple[str, str] | None:
        """Leave out a number's range, such as [x>=0], which tells nobody anything."""
        record = super().get_help_record(ctx)
        return record and (record[0], f"{self.help} Required." if self.required else str(self.help))


class Inputs(click.Argument):
    heading = INPUT

    def get_help_record(self, ctx: click.Context) -> tuple[str, str]:
        text = "One or more files to work on, or - for a text grid on standard input."
        return str(self.metavar), text


def flag(heading: str, usage: str, text: str, kind: Any = None, **options: Any) -> Decorator:
    """Make a flag. `usage` has its names, any for its parameter, and its value's in capitals."""
    *names, last = usage.split()
    kind = types.explaining(kind) if inspect.isroutine(kind) else kind
    if last.isupper():
        options |= {"metavar": last, "type": kind}
    else:
        names, options = [*names, last], options | ({"type": kind} if kind else {"is_flag": True})
    return click.option(*names, cls=Flag, heading=heading, help=text, **options)


def choice(heading: str, name: str, text: str, choices: str) -> Decorator:
    """Make a flag with some choices, of which the first is the default."""
    return flag(heading, name, text, click.Choice(choices.split()), default=choices.split()[0])


def _together(*decorators: Decorator) -> Decorator:
    return lambda command: reduce(lambda inner, outer: outer(inner), decorators[::-1], command)


def _in_and_out(name: str, printed: str | None) -> Decorator:
    """Make the flags for the files. With nothing to be `printed`, a command writes no cells."""
    output = f"The file to write, which may be {name} itself. Without it, {printed} is printed."
    titles = "The number of lines above the grid. Default: its lines of words."
    outputs = [
        flag(OUTPUT, "-o --output OUT", output, PATH),
        flag(OUTPUT, "--output-dir DIR", "Write each input's result in this folder.", PATH),
    ]
    return _together(
        click.argument(
            "source",
            cls=Inputs,
            metavar=f"{name}...",
            type=types.INPUT_FILE,
            nargs=-1,
            required=True,
        ),
        *(outputs if printed else []),
        flag(OUTPUT, "--json as_json", "Print the report as JSON. Then -o may be left out."),
        flag(TEXT, "--title-lines N", titles, click.IntRange(min=0)),
        flag(TEXT, "--encoding NAME", "The file's encoding. Default: UTF-8, 16 or 32."),
    )


files = _in_and_out("IN", "a text grid")
inputs = _in_and_out("IN", None)
board = _in_and_out("BOARD", "the board")

LEVELS, AXES = Numbers("0.5 or 10,20,30"), Numbers("1,2", whole=True)
INDEX, POINT = Numbers("12,30", whole=True), Numbers("642900,8275000", finite=True)
INDEX_OR_SYMBOL, END = Cell("12,30", whole=True), Cell("12,30", finite=True)
_seed = partial(flag, SEEDS, multiple=True)

points = _together(
    _seed(
        "--at I,J[,K]",
        "A seed's index from 0, as in row,column; or its symbol in a text grid. Repeatable.",
        INDEX_OR_SYMBOL,
    ),
    _seed("--xy X,Y", "A seed as an image viewer shows it, from the top left. Repeatable.", INDEX),
    _seed("--map on_map X,Y", "A seed in the file's coordinate system. Repeatable.", POINT),
    _seed("--lonlat LON,LAT", "A seed in degrees, on any map. Repeatable.", POINT),
)
border = _together(
    flag(BORDER, "--border-axes A,B", "The axes whose ends are the border. Default: all.", AXES),
    choice(BORDER, "--border-ends", "Which ends of those axes. Default: both.", "both first last"),
)
walls = _together(
    flag(WALLS, "--where FILE", "Enter only the cells of this mask.", SECOND_FILE),
    flag(WALLS, "--walls FILE", "Never enter the cells of this mask.", SECOND_FILE),
)
seeds = _together(
    points,
    _seed(
        "--from start",
        "Start all along the border, or start in nodata and cross it.",
        click.Choice(["border", "nodata"]),
    ),
    flag(SEEDS, "--seeds seeds_file FILE", "Start in every cell of this mask.", SECOND_FILE),
    walls,
    border,
)
rule = _together(
    flag(RULE, "--tolerance T", "Enter cells within T of the seed's value. Default: 0.", LEVELS),
    flag(RULE, "--low V", "Enter cells of V or more.", LEVELS),
    flag(RULE, "--high V", "Enter cells of V or less.", LEVELS),
    flag(RULE, "--boundary V", "Enter all cells but those of V, give or take any --tolerance."),
)
compare = choice(
    RULE,
    "--compare",
    "Measure --tolerance from the seed (default), or from each cell to the next.",
    "seed neighbor",
)
threshold = _together(
    flag(OBJECTS, "--above T", "Threshold first: the objects are the cells above T.", LEVELS),
    flag(OBJECTS, "--below T", "The same for cells below T. Give both for a range.", LEVELS),
)
_BACKGROUND = "The number, colour or symbol of empty cells. Default: 0, or transparent."
background = _together(flag(OBJECTS, "--background V", _BACKGROUND), threshold)
binary = flag(
    OBJECTS,
    "--binary/--no-binary",
    "Treat the input as a mask, whatever its values; or tell all its values apart.",
    default=None,
)
only = flag(OBJECTS, "--only V,W", "Work on these values alone.", Numbers("1,4"))
specks = flag(
    OWN, "--specks N", "Include stray specks of up to N pixels.", click.IntRange(min=0), default=0
)
spacing = flag(GRID, "--spacing A,B", "A cell's side along each axis. Default: the file's.", LEVELS)
cost = flag(
    OWN, "--cost FILE", "What each cell costs to cross, for each unit of length.", SECOND_FILE
)
labelled_seeds = _together(
    points,
    flag(
        SEEDS,
        "--seeds seeds_file FILE",
        "An image of labels, or a mask whose pieces are the seeds.",
        SECOND_FILE,
    ),
    _seed(
        "--from start",
        "Make the border a seed too, whose share is labelled 0.",
        click.Choice(["border"]),
    ),
    walls,
    border,
)
depth = flag(OWN, "--depth OUT", "Also write the depth of the water to this file.", PATH)
table = _together(
    flag(
        TABLE,
        "--table FILE",
        "Also write a table: .csv or .tsv, or .gpkg or .geojson to have outlines too.",
        PATH,
    ),
    flag(
        TABLE,
        "--columns A,B",
        "Add these columns, as in perimeter,circularity,solidity.",
        types.parse_names,
    ),
)
intensity = flag(
    TABLE, "--intensity FILE", "Add the sum, mean, min and max of this image.", SECOND_FILE
)


def max_size(text: str, **options: Any) -> Decorator:
    text += " N counts pixels, voxels or cells, or has a unit, as in 5mm^3, 2ml or 3ha."
    return flag(OWN, "--max-size N", text, types.parse_max_size, **options)


def distance(name: str, text: str) -> Decorator:
    text += " D is in the file's unit, or has its own, as in 5um or 2km."
    return flag(OWN, f"{name} D", text, types.parse_distance)


def common(
    connectivity: str = "1", *, flat: bool = False, in_blocks: bool = True, by_faces: bool = False
) -> Decorator:
    """Make the flags on the grid, the preview and reading, less those that a command cannot use.

    One that goes `by_faces` has neither a connectivity nor cells to show.
    """
    steps = (
        "The number of neighbours: 4 or 8 in 2-D, and 6, 18 or 26 in 3-D. In any grid, 1 means "
        f"no diagonals and 'full' all of them. Default: {connectivity}."
    )
    limit = f"{MAX_BYTES >> 30}G"
    too_large = f"Refuse an input that unpacks to more than this. Default: {limit}."
    wrap = "Axes whose two ends are joined, or 'none'. Default: longitudes that span the globe."
    nodata = "The value of missing cells, or 'none'. Default: the file's."
    cases = "Whether x and X are different symbols."
    channels = "The axis of colours or bands, if the file does not say; or 'none'."
    threads = "The number of threads. Default: as many as are of use."
    of_any_grid = [
        flag(
            GRID, "--axes A,B", "The axes along which cells connect. Default: those of space.", AXES
        ),
        flag(GRID, "--wrap A,B", wrap, Numbers("1,2", whole=True, or_none=True)),
        flag(INPUT, "--nodata V", nodata, types.number_or_none),
        flag(INPUT, "--channel C", "Work on one channel, counted from 0.", int),
        flag(INPUT, "--each-channel", "Work on each channel as an image of its own."),
        flag(TEXT, "--match-case/--ignore-case", cases, default=None),
    ]
    neighbors = flag(
        GRID, "--connectivity N", steps, types.parse_connectivity, default=connectivity
    )
    preview = flag(
        OUTPUT, "--preview PNG", "Also write a picture of the result over the input.", PATH
    )
    scheduler = flag(RUNNING, "--scheduler ADDRESS", "The Dask cluster to use for Zarr stores.")
    return _together(
        *([] if by_faces else [neighbors]),
        *([] if flat else of_any_grid),
        flag(RUNNING, "--workers N", threads, click.IntRange(min=1)),
        *([scheduler] if in_blocks else []),
        flag(INPUT, "--channel-axis A", channels, types.number_or_none),
        flag(INPUT, "--follow-links", "Let a file take its cells from outside its folder."),
        *([] if by_faces else [preview]),
        flag(INPUT, "--max-bytes SIZE", too_large, types.parse_bytes, default=limit),
    )
