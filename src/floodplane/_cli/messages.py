"""What the user is told: results on standard output, and lines for people on standard error."""

import contextlib
import warnings
from pathlib import Path
from typing import Any

import click

from floodplane._errors import Keyword, Note, Worded
from floodplane._io.errors import FileError, blaming
from floodplane._io.streams import write_output


class Hint(Note):
    """Advice on a result that is probably not what was meant."""


def hint(message: str) -> None:
    warnings.warn(message, Hint, stacklevel=2)


def say(message: str) -> None:
    """Print one line. Names and text from files may hold anything, so controls are escaped."""
    shown = (c if c.isprintable() else c.encode("unicode_escape").decode() for c in message)
    with contextlib.suppress(OSError):  # nobody is listening, and the work is no worse for it
        click.echo("".join(shown), err=True)


def print_result(line: str) -> None:
    with blaming(Path("standard output")):
        write_output(f"{line}\n".encode())


class Transcript:
    """Collects the lines that a run leaves: its notes and hints, or else why it failed.

    Commands report bad input by raising `FileError` or `click.ClickException`, and anything
    else worth knowing by a warning.
    """

    def __init__(self, passing: Any = ()) -> None:
        self._catching = warnings.catch_warnings(record=True)
        self._passing, self.failed = passing, False
        self.lines: list[str] = []

    def __enter__(self) -> "Transcript":
        self._caught = self._catching.__enter__()
        warnings.simplefilter("always", UserWarning)
        return self

    def __exit__(self, kind: Any, error: BaseException | None, traceback: Any) -> bool:
        self._catching.__exit__(kind, error, traceback)
        if error is None:
            self.lines = list(dict.fromkeys(map(_word_warning, self._caught)))
        elif isinstance(error, FileError | click.ClickException) and not isinstance(
            error, self._passing
        ):
            self.lines, self.failed = [f"floodplane: {_word_error(error)}"], True
        return self.failed


def _word_error(error: FileError | click.ClickException) -> str:
    if isinstance(error, click.UsageError) and error.ctx:
        return f"{error.format_message().rstrip('.')} (see '{error.ctx.command_path} --help')"
    return str(error) if isinstance(error, FileError) else error.format_message()


def _word_warning(warning: warnings.WarningMessage) -> str:
    text = in_flags(warning.message)
    if not issubclass(warning.category, Note):
        text = " ".join(text.split())
    return f"{'hint' if warning.category is Hint else 'note'}: {text}"


def in_flags(problem: object) -> str:
    """The message of an error or a warning, with `axes=(1, 2)` spelled as `--axes 1,2`."""

    def flag(keyword: Keyword) -> str:
        name, value = keyword
        items = () if value is None else value if isinstance(value, tuple) else (value,)
        spelled = "outlets" if name == "border" else name.replace("_", "-")
        return f"--{spelled} {','.join(map(str, items))}".rstrip()

    return problem.worded(flag) if isinstance(problem, Worded) else str(problem)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
