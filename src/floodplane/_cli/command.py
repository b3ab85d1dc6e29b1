"""A command that works on files: its help, and running it on one input or on many."""

import contextlib
import importlib
import json
import signal
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import click

from floodplane._cli.flags import HEADINGS, OWN
from floodplane._cli.messages import Transcript, print_result, say
from floodplane._cli.progress import Progress
from floodplane._cli.report import Report
from floodplane._engine import usable_cpus
from floodplane._io.errors import STDIO, blaming
from floodplane._io.registry import format_of

# Larger files keep all the CPUs busy by themselves, and several at once might not fit in memory.
LARGEST_SIDE_BY_SIDE = 16 << 20  # bytes


def command(examples: str, name: str | None = None) -> Callable[[Any], click.Command]:
    return click.command(name, FileCommand, epilog=examples)


class FileCommand(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        options = [each for each in self.get_params(ctx) if isinstance(each, click.Option)]
        for heading in HEADINGS:
            flags = [flag for flag in options if getattr(flag, "heading", OWN) == heading]
            if rows := [row for flag in flags if (row := flag.get_help_record(ctx))]:
                with formatter.section(heading):
                    formatter.write_dl(rows)

    def invoke(self, ctx: click.Context) -> int:
        given = dict(ctx.params)
        sources, folder = given.pop("source"), given.pop("output_dir")
        if len(sources) == 1 and folder is None:
            assert self.callback is not None
            ctx.invoke(self.callback, **given, source=sources[0], done=partial(_tell, given))
            return 0
        return _run_many(self, given, sources, folder)


def _tell(given: dict[str, Any], report: Report) -> None:
    if given["as_json"]:
        print_result(json.dumps(report.fields()))
    say(str(report))


class _Run(NamedTuple):
    fields: dict[str, Any] | None  # the report, unless it failed
    lines: list[str]


def _run_many(
    command: click.Command, given: dict[str, Any], sources: Iterable[Path], folder: Path | None
) -> int:
    outputs = _name_outputs(given, sources, folder)
    assert command.callback is not None
    run = partial(_run_one, command.callback.__module__, command.callback.__name__, given)
    status = 0
    with Progress(stages=1) as progress, _mapping(list(outputs), given.get("workers")) as each:
        progress.begin("working")
        for done, (source, (fields, lines)) in enumerate(
            zip(outputs, each(run, outputs.items()), strict=True)
        ):
            progress.advance(done + 1, len(outputs))
            with progress.hidden():
                if fields and given["as_json"]:
                    print_result(json.dumps({"file": str(source), **fields}))
                for line in lines:
                    say(f"{source}: {line}" if fields else line)
            status = status if fields else 2
    return status


def _run_one(
    module: str, name: str, given: dict[str, Any], paths: tuple[Path, Path | None]
) -> _Run:
    reports: list[Report] = []
    function = getattr(importlib.import_module(module), name).callback
    with Transcript(passing=click.UsageError) as said:
        function(
            **given | {"source": paths[0], "output": paths[1]}, done=reports.append, quiet=True
        )
    if said.failed:
        return _Run(None, said.lines)
    return _Run(reports[0].fields(), [str(reports[0]), *said.lines])


def _name_outputs(
    given: dict[str, Any], sources: Iterable[Path], folder: Path | None
) -> dict[Path, Path | None]:
    for flag in ("output", "preview", "depth", "table"):
        if given.get(flag):
            raise click.UsageError(
                f"--{flag} names one file; it takes one input and no --output-dir"
            )
    if STDIO in sources:
        raise click.UsageError("standard input has no name to write under; give it alone, with -o")
    if folder is None:
        if not given["as_json"]:
            raise click.UsageError(
                "for several inputs give --output-dir DIR, or --json to only look"
            )
        return dict.fromkeys(sources)
    outputs: dict[Path, Path | None] = {}
    taken: dict[str, Path] = {}
    for source in dict.fromkeys(sources):
        output = outputs[source] = folder / source.name
        with contextlib.suppress(ValueError):  # an unknown format is that file's own failure
            if format_of(source).lossy:
                output = outputs[source] = output.with_suffix(".png")
        # Many file systems take two names that differ only in case for one.
        if (other := taken.setdefault(output.name.casefold(), source)) != source:
            raise click.UsageError(f"{other} and {source} would both be written to {output}")
    with blaming(folder):
        folder.mkdir(parents=True, exist_ok=True)
    return outputs


@contextlib.contextmanager
def _mapping(sources: list[Path], workers: int | None) -> Iterator[Callable[..., Iterator[_Run]]]:
    """A `map`, over processes if that helps. Decoders hold the GIL, and share their logs."""
    processes = min(workers or usable_cpus(), len(sources) // 2, 61)  # the most that Windows allows
    sizes = (path.stat().st_size for path in sources if path.is_file())
    if (
        processes < 2
        or any(map(Path.is_dir, sources))
        or max(sizes, default=0) > LARGEST_SIDE_BY_SIDE
    ):
        yield map
        return
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor

    pool = ProcessPoolExecutor(processes, initializer=_leave_signals_to_parent)
    try:
        yield pool.map
    except BrokenExecutor as error:
        raise click.ClickException(
            "a worker was killed, perhaps for memory; try --workers 1"
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)


def _leave_signals_to_parent() -> None:
    """A worker finishes the file that it is on, so that nothing is left half done."""
    for name in ("SIGINT", "SIGHUP"):
        signal.signal(getattr(signal, name, signal.SIGINT), signal.SIG_IGN)
