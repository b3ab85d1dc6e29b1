"""A command that works on files: its help, and running it on one input or on many."""

import glob
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click

from floodplane._cli import names
from floodplane._cli.flag_types import SECOND_FILE
from floodplane._cli.flags import HEADINGS, RUNNING
from floodplane._cli.messages import print_result, say
from floodplane._cli.runner import Plan, run


def command(examples: str, name: str | None = None, **plan: Any) -> Callable[[Any], click.Command]:
    """Make a command of a function that takes the input as a Raster, and the flags as keywords.

    The function returns a `Result`. The other arguments here are fields of `Plan`.
    """
    return click.command(name, FileCommand, epilog=examples, plan=partial(Plan, **plan))


class FileCommand(click.Command):
    def __init__(self, *arguments: Any, plan: Callable[..., Plan], **options: Any) -> None:
        super().__init__(*arguments, **options)
        second_files = [str(each.name) for each in self.params if each.type is SECOND_FILE]
        self.plan = plan(self.callback, second_files)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        parameters = self.get_params(ctx)
        for heading in HEADINGS:
            under = [each for each in parameters if getattr(each, "heading", RUNNING) == heading]
            if rows := [row for each in under if (row := each.get_help_record(ctx))]:
                with formatter.section(heading):
                    formatter.write_dl(rows)

    def _own_files(self, given: dict[str, Any], source: Path) -> dict[str, Path]:
        """Fill in the names that are made from the input's, as a run on many inputs would."""
        flags = given.keys() & {*self.plan.second_files, *names.FURTHER_OUTPUTS}
        patterns = {flag: given[flag] for flag in flags if names.has_fields(given[flag])}
        files = names.filled_in(patterns, source)
        names.make_folders(files[flag] for flag in files.keys() & names.FURTHER_OUTPUTS)
        return files

    def invoke(self, ctx: click.Context) -> int:
        given = {name: value for name, value in ctx.params.items() if value is not None}
        sources, folder = _expanded(given.pop("source")), given.pop("output_dir", None)
        try:
            if len(sources) > 1 or folder is not None:
                from floodplane._cli.batch import run_many

                return run_many(self.plan, given, sources, folder)
            report = run(self.plan, sources[0], given | self._own_files(given, sources[0]))
        except click.UsageError as error:
            error.ctx = ctx
            raise
        if given["as_json"]:
            import json

            print_result(json.dumps(report.fields))
        say(report.line)
        return 0


def _expanded(sources: tuple[Path, ...]) -> list[Path]:
    """Expand patterns among the inputs on Windows, whose shells leave that to the program."""
    if sys.platform != "win32":
        return list(sources)
    return [path for source in sources for path in _matches(source) or [source]]


def _matches(source: Path) -> list[Path]:
    if source.exists():
        return []
    pattern = str(source).replace("[", "[[]")  # on Windows, only * and ? are wildcards
    return [Path(name) for name in sorted(glob.glob(pattern, recursive=True))]  # noqa: PTH207
