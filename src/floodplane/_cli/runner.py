"""One run of a command on one input: open it, call the command, write what it made, and report."""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import click

import floodplane as fp
from floodplane._chunked import schedulers
from floodplane._cli import options as flags
from floodplane._cli.messages import hint
from floodplane._cli.progress import Progress
from floodplane._cli.report import Listing, Report, Result
from floodplane._cli.tally import Tally, tallied
from floodplane._errors import ArgumentError, note, parts_of
from floodplane._io import opening, outputs, saving, tables
from floodplane._io.contract import Reading
from floodplane._io.drafts import Drafts
from floodplane._io.errors import STDIO, blaming
from floodplane._io.finisher import Finisher
from floodplane._io.registry import input_format
from floodplane._public.raster import unwrapped
from floodplane._public.table import system_of
from floodplane._raster.grids import connected_axes
from floodplane._raster.masks import as_bools
from floodplane._raster.raster_data import RasterData

# The flags that say how to read any file, and those that are about the input alone.
_OF_ANY_FILE = ("encoding", "match_case", "follow_links", "max_bytes")
_OF_THE_INPUT = ("nodata", "channel", "each_channel", "channel_axis", "title_lines")


class Plan(NamedTuple):
    function: Callable[..., Result | Listing]
    second_files: list[str]
    is_edit: bool = True
    """Unless the input is first made a mask, its result is the input with some cells changed."""
    alphabet: str | None = None
    """For a board job: the symbols that the input may hold."""
    makes_cells: bool = True
    """False if all that it makes is a table, in a `Listing`."""
    draws_lines: bool = False
    """Whether -o may be a vector file, which is then given its table."""


class Outputs(NamedTuple):
    output: Path | None
    depth: Path | None
    table: Path | None
    preview: Path | None

    @property
    def paths(self) -> list[Path]:
        return [path for path in self if path]


def run(
    plan: Plan,
    source: Path,
    given: dict[str, Any],
    in_batch: bool = False,
    finisher: Finisher | None = None,
) -> Report:
    """Run a command on one input. In a batch there is no bar, and the table is not written."""
    given = dict(given)
    output, preview = given.pop("output", None), given.pop("preview", None)
    if plan.draws_lines and tables.has_outlines(output):
        given["table"], output = output, None
    names = Outputs(output, given.get("depth"), given.get("table"), preview)
    if "columns" in given and not names.table:
        raise click.UsageError("--columns is about the table; give --table too")
    if tables.has_outlines(names.table):
        given["columns"] = [*given.get("columns", ()), "geometry"]
    only_looks = given.pop("as_json") or in_batch
    names = _checked(names, source, only_looks, in_batch, plan)
    written = names._replace(table=None) if in_batch else names
    seconds = [given[name] for name in plan.second_files if name in given and name != "onto"]
    outputs.check_apart(written.paths, source, seconds, written.output)
    address, workers = given.pop("scheduler", None), given.get("workers")
    with Progress(3, in_batch) as progress, _blaming(source):
        if source != STDIO:  # the bar would draw over a grid that is being typed
            progress.begin("reading")
        advance = progress.advance if progress.is_shown else _ignore
        with schedulers.using(schedulers.Scheduler(address, workers, advance)):
            opened = _opened(plan, source, given, names)
            image = unwrapped(opened)
            if address and not (image.blocks and image.source.is_store):
                raise click.UsageError(
                    "--scheduler is for work from Zarr to Zarr, with no flag that loads the input"
                )
            progress.begin("working")
            if image.blocks:
                given.pop("workers", None)  # the threads take a block each
            cells, keywords = flags.settled(opened, given)
            result = plan.function(cells, **keywords)
            if not (names.paths or only_looks):  # any fault in the file matters more
                wanted = (
                    "-o OUT, or --json or --preview" if plan.makes_cells else "--table T, or --json"
                )
                raise click.UsageError(f"give {wanted} to only look")
            if isinstance(result, Listing):
                return _listed(result, image, seconds, written.table)
            if unwrapped(result.raster).blocks is None:
                progress.begin("writing")
            with Drafts(finisher) as drafts:
                tally = _write(drafts, image, result, written, seconds)
                _advise(result, tally, None if cells is opened else cells)  # while the input stands
                progress.close()
    axes, wrap = connected_axes(unwrapped(cells), keywords.get("axes"), keywords.get("wrap"))
    ends = [axis for axis in axes if axis not in wrap]
    report = Report.of(result, tally, tally.touches(unwrapped(cells).grid_shape, ends))
    unwritten = "" if plan.alphabet or names.paths else "; without -o, no result is written"
    main = names.output or (names.table if plan.draws_lines else None)
    ending = {None: unwritten, STDIO: ""}.get(main, f"; wrote {main}")
    return Report(report.fields, report.line + ending, _rows_of(result) if in_batch else None)


def _listed(result: Listing, image: RasterData, seconds: list[Path], path: Path | None) -> Report:
    """Report on a command whose result is only a table, and write that to `path` if given."""
    rows = _rows_of(result)
    if path is None or rows is None:
        return Report(result.fields, result.line, rows)
    outputs.check_apart([path], None, [*image.files, *seconds])
    with Drafts() as drafts:
        tables.write_table(drafts, rows, path)
    return Report(result.fields, f"{result.line}; wrote {path}")


def _rows_of(result: Result | Listing) -> tables.Rows | None:
    if result.table is None:
        return None
    return tables.Rows(dict(result.table), system_of(result.table))


def _advise(result: Result, tally: Tally, thresholded: fp.Raster | None) -> None:
    effect = unwrapped(result.raster).effect
    if not tally.cells and thresholded is not None and not unwrapped(thresholded).find(as_bools):
        hint("no cell passes --above or --below, so the mask is empty")
    elif effect and effect.advice:
        hint(*effect.advice)
    elif result.advise:
        result.advise(tally)
    elif result.if_none and not tally.cells:
        hint(result.if_none)


def _ignore(done: int, total: int) -> None:
    pass


@contextlib.contextmanager
def _blaming(source: Path) -> Iterator[None]:
    with blaming(source):
        try:
            yield
        except (IndexError, TypeError) as error:
            raise ArgumentError(*parts_of(error)) from error


def _checked(names: Outputs, source: Path, only_looks: bool, in_batch: bool, plan: Plan) -> Outputs:
    """Check the outputs' names. A text grid that is given none goes to standard output."""
    is_printed = plan.makes_cells and not (only_looks or (plan.draws_lines and names.table))
    if names.output is None and is_printed:
        with blaming(source):
            if plan.alphabet or input_format(source).printable:
                names = names._replace(output=STDIO)
    elif names.output == STDIO and only_looks:
        raise click.UsageError("--json needs standard output to itself; give -o a file's name")
    if STDIO in names[1:]:
        raise click.UsageError("only -o may be standard output; give the other outputs a name")
    if names.preview and names.preview.suffix.lower() != ".png":
        raise click.UsageError(f"--preview {names.preview}: its name must end in .png")
    for path in filter(None, (names.output, names.depth, names.preview)):
        outputs.check_output(path)
    if names.table and not in_batch:
        tables.check_output(names.table)
    return names


def _opened(plan: Plan, source: Path, given: dict[str, Any], names: Outputs) -> fp.Raster:
    """Open the input. In `given`, the flags on reading go, and the second files are opened."""
    shared, own = (
        {n: given.pop(n) for n in each if n in given} for each in (_OF_ANY_FILE, _OF_THE_INPUT)
    )
    if plan.alphabet:
        text = {"alphabet": plan.alphabet, **shared, **own}
        return fp.Raster(opening.read(source, Reading(text=text)))
    image = unwrapped(fp.open(source, **shared, **own))
    rasters = filter(None, (names.output, names.depth))
    if image.blocks and (names.preview or not all(outputs.streams(image, p) for p in rasters)):
        image = image.loaded()
    opened = fp.Raster(image)
    for name in given.keys() & plan.second_files:
        given[name] = fp.open(given[name], like=opened, **shared)
    return opened


def _write(
    drafts: Drafts, image: RasterData, result: Result, names: Outputs, seconds: list[Path]
) -> Tally:
    raster, water = unwrapped(result.raster), result.water
    if raster.files != image.files[:1]:  # it is made from more than was known at the start
        others = [*raster.source.parts, *seconds]
        outputs.check_apart(names.paths, raster.source.path, others, names.output)
    rasters = {names.output: raster} if names.output else {}
    depths = water.depths() if water and (names.depth or names.preview) else None
    if names.depth and depths is not None:
        rasters[names.depth] = depths
    tallies = saving.write(drafts, rasters, tallied(raster, result.shows, water))
    is_edit = not raster.source.is_new and raster.source.path == image.source.path
    before, after = image.colors, raster.colors
    if names.output and is_edit and before and after and str(before) != str(after):
        note(f"the picture was widened from {before} to {after} to hold the result")
    if names.table and (rows := _rows_of(result)):
        tables.write_table(drafts, rows, names.table)
    if names.preview:
        _draw(drafts, image, result, depths, names.preview)
    return Tally.sum(tallies)


def _draw(
    drafts: Drafts, image: RasterData, result: Result, depths: RasterData | None, path: Path
) -> None:
    from floodplane._io.preview import Tint, draw

    raster = unwrapped(result.raster).loaded()
    tint = Tint(result.shows.replace("basins", "labels"), raster.data) if result.shows else None
    tint = tint if depths is None else Tint("depths", depths.data)
    png, legend = draw(image, raster.affected, tint)
    with blaming(path):
        drafts.add(path).draft.write_bytes(png)
    if legend:
        note(f"the preview shows {', and '.join(legend)}")
