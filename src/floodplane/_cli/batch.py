"""Running a command on many inputs."""

import contextlib
import importlib
import json
import math
import multiprocessing
import stat
import time
from collections.abc import Iterable, Iterator
from itertools import chain, takewhile
from pathlib import Path
from typing import Any, NamedTuple

import click

from floodplane import _interruptions as interruptions
from floodplane._chunked.schedulers import Scheduler
from floodplane._cli import names, process
from floodplane._cli.messages import Transcript, print_result, say
from floodplane._cli.progress import Progress
from floodplane._cli.report import Report
from floodplane._cli.runner import Plan, run
from floodplane._io import paths, sidecars, tables
from floodplane._io.drafts import Drafts
from floodplane._io.errors import blaming, named
from floodplane._io.finisher import Ending, Finisher

# Larger files keep all the CPUs busy by themselves, and several at once might not fit in memory.
LARGEST_SIDE_BY_SIDE = 16 << 20  # bytes
# Small files are handed out in lots of up to this many, and this many bytes. A lot's outputs
# are flushed and reported together.
LOT_FILES, LOT_BYTES = 64, 2 << 20
# Workers that are not forked take about this long to start, so a shorter batch does without them.
START_SECONDS = 0.5
MOST_PROCESSES = 61  # Windows allows no more

Files = tuple[Path, names.Names]
"""An input, and the files that go with it."""


class Outcome(NamedTuple):
    report: Report | None
    """None if the run failed."""
    lines: list[str]


class _Job(NamedTuple):
    """A command with its flags, in a form that can be sent to another process."""

    module: str
    name: str
    given: dict[str, Any]
    bare_folders: frozenset[str] = frozenset()
    """Those that are known to hold no sidecars."""

    def on_file(self, files: Files, finisher: Finisher | None = None) -> Outcome:
        plan, report = getattr(importlib.import_module(self.module), self.name).plan, None
        with Transcript(passing=click.UsageError) as said:
            report = run(plan, files[0], self.given | files[1], in_batch=True, finisher=finisher)
        return Outcome(report, said.lines)

    def on_lot(self, lot: Iterable[Files]) -> list[Outcome]:
        """Run on some small files, and then flush their outputs together."""
        process.keep_freed_memory()
        begun = []
        with (
            interruptions.held() as let_through,
            paths.remembering_folders(),
            sidecars.absent_from(self.bare_folders),
            Finisher() as finisher,
        ):
            for files in lot:
                earlier = len(finisher.endings)
                begun.append((self.on_file(files, finisher), finisher.endings[earlier:]))
                let_through()
        return [_finished(outcome, endings) for outcome, endings in begun]


def _finished(outcome: Outcome, endings: list[Ending]) -> Outcome:
    """Turn an outcome into a failure, if its files could not be put in their places after all."""
    for error in (ending.error for ending in endings if ending.error):
        with Transcript() as said:
            raise error
        return Outcome(None, said.lines)
    return outcome


def run_many(plan: Plan, given: dict[str, Any], sources: list[Path], folder: Path | None) -> int:
    """Run a command on each input. A bad file is named, and the rest go on."""
    with paths.remembering_folders():
        files = _files_of_each(plan, given, list(dict.fromkeys(sources)), folder)
    job = _Job(plan.function.__module__, plan.function.__name__, given)
    status, parts = 0, {}
    with Progress(stages=1) as progress, _outcomes(job, list(files.items())) as outcomes:
        progress.begin("working")
        for done, (source, (report, lines)) in enumerate(zip(files, outcomes, strict=True), 1):
            progress.advance(done, len(files))
            with progress.hidden():
                if report and given["as_json"]:
                    print_result(json.dumps({"file": named(source), **report.fields}))
                for line in [report.line, *lines] if report else lines:
                    say(f"{named(source)}: {line}" if report else line)
            if report and report.table:
                parts[source] = report.table
            status = status if report else 2
    if parts:
        with Drafts() as drafts, blaming(table := given["table"]):
            tables.write_table(drafts, tables.joined(parts, table), table)
    return status


@contextlib.contextmanager
def _outcomes(job: _Job, files: list[Files]) -> Iterator[Iterator[Outcome]]:
    """Give the outcome of each input in turn. Small ones are worked on side by side."""
    sizes = [_size_of(source) for source, _ in files]
    if len(files) < 4 or max(sizes) > LARGEST_SIDE_BY_SIDE:
        yield map(job.on_file, files)
        return
    each = dict(files)
    job = job._replace(bare_folders=names.bare_folders(each, names.all_outputs(each)))
    threads = Scheduler(workers=job.given.get("workers")).threads
    first: list[Outcome] = []
    if threads > 1 and multiprocessing.get_start_method() != "fork":
        until = time.monotonic() + START_SECONDS
        first = job.on_lot(takewhile(lambda _: time.monotonic() < until, files))
        files, sizes = files[len(first) :], sizes[len(first) :]
    processes = max(1, min(threads, len(files) // 2, MOST_PROCESSES))
    lots = list(_in_lots(files, sizes, processes))
    if processes == 1:
        yield chain(first, chain.from_iterable(map(job.on_lot, lots)))
        return
    from floodplane._cli.workers import side_by_side

    with side_by_side(job.on_lot, lots, processes) as results:
        yield chain(first, chain.from_iterable(results))


def _size_of(source: Path) -> float:
    """Return an input's bytes. A folder may hold any number."""
    try:
        found = source.stat()
    except OSError:  # its own run will say why
        return 0
    return math.inf if stat.S_ISDIR(found.st_mode) else found.st_size


def _in_lots(files: list[Files], sizes: list[float], processes: int) -> Iterator[list[Files]]:
    """Divide files into lots, which shrink near the end so that all processes finish together."""
    lot: list[Files] = []
    size, least = 0.0, min(LOT_FILES // 8, len(files) // (8 * processes))
    for done, (each, its_size) in enumerate(zip(files, sizes, strict=True), 1):
        lot.append(each)
        size += its_size
        share = max(least, (len(files) - done) // (2 * processes - 1))
        if len(lot) >= min(share, LOT_FILES) or size >= LOT_BYTES or done == len(files):
            yield lot
            lot, size = [], 0


def _files_of_each(
    plan: Plan, given: dict[str, Any], sources: list[Path], folder: Path | None
) -> dict[Path, names.Names]:
    """Name and check each input's second files and outputs, and make the outputs' folders."""
    if "output" in given:
        raise click.UsageError("--output names one file; it takes one input and no --output-dir")
    further = [flag for flag in names.FURTHER_OUTPUTS if flag in given]
    for flag in further:
        if len(sources) > 1 and not names.has_fields(given[flag]):
            raise click.UsageError(
                f"--{flag} names one file; for several inputs put {{stem}} in its name"
            )
    if not (folder or further or given["as_json"] or "table" in given):
        wanted = "--output-dir DIR" if plan.makes_cells else "--table T"
        raise click.UsageError(f"for several inputs give {wanted}, or --json to only look")
    patterns = {flag: given[flag] for flag in (*plan.second_files, *further) if flag in given}
    files = {source: names.filled_in(patterns, source) for source in sources}
    if folder:
        for source, output in zip(sources, names.outputs_in(folder, sources), strict=True):
            files[source]["output"] = output
    is_edit = plan.is_edit and not given.keys() & {"above", "below", "onto"}
    names.check_apart(files, given.get("table"), is_edit)
    names.make_folders(names.all_outputs(files))
    if "table" in given:
        tables.check_output(given["table"])
    return files
