"""What the user is told: results on standard output, and lines for people on standard error."""

import contextlib
import shlex
import sys
import warnings
from pathlib import Path
from types import TracebackType

import click

from floodplane._errors import Keyword, Note, Worded, warn
from floodplane._io.errors import FileError, FileMemoryError, blaming
from floodplane._io.streams import write_output

# The flags that are not spelled as their keywords are.
_FLAGS = {("border", None): "--outlets", ("match_case", False): "--ignore-case"}


class Hint(Note):
    """Advice on a result that is probably not what was meant."""


def hint(*parts: str | Keyword) -> None:
    warn(Hint(*parts))


def say(message: str) -> None:
    """Print one line. Names and text from files may hold anything, so controls are escaped."""
    if not message.isprintable():
        shown = (c if c.isprintable() else c.encode("unicode_escape").decode() for c in message)
        message = "".join(shown)
    with contextlib.suppress(OSError):  # nobody is listening, and the work is no worse for it
        click.echo(message, err=True)


def print_result(line: str) -> None:
    with blaming(Path("standard output")):
        write_output(f"{line}\n".encode())


class Transcript:
    """Collects the lines that a run leaves: its notes and hints, or else why it failed."""

    def __init__(self, passing: type[BaseException] | tuple[()] = ()) -> None:
        self._catching = warnings.catch_warnings(record=True)
        self._passing, self.failed = passing, False
        self.lines: list[str] = []

    def __enter__(self) -> "Transcript":
        self._caught = self._catching.__enter__()
        warnings.simplefilter("always", UserWarning)
        warnings.filterwarnings("ignore", module="PIL")  # of EXIF tags, which we read ourselves
        # What one library uses of another is no note on the user's file.
        warnings.filterwarnings("ignore", category=DeprecationWarning, module="(?!floodplane)")
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> bool:
        self._catching.__exit__(kind, error, traceback)
        if error is None:
            self.lines = list(dict.fromkeys(map(_word_warning, self._caught)))
        elif not isinstance(error, self._passing) and (cause := _word_error(error)):
            self.lines, self.failed = [f"floodplane: {cause}"], True
        return self.failed


def _word_error(error: BaseException) -> str | None:
    """Word an error for the user, or return None if it is no fault of the input or the flags."""
    if isinstance(error, click.UsageError) and error.ctx:
        return f"{error.format_message().rstrip('.')} (see '{error.ctx.command_path} --help')"
    if isinstance(error, click.ClickException):
        return error.format_message()
    if isinstance(error, OSError) and hasattr(error, "is_blamed"):
        cause = str(error.strerror)
        return f"{error.filename}: {cause[:1].lower()}{cause[1:]}"
    return _in_flags(error) if isinstance(error, FileError | FileMemoryError) else None


def _word_warning(warning: warnings.WarningMessage) -> str:
    text = _in_flags(warning.message)
    if not issubclass(warning.category, Note):
        text = " ".join(text.split())
    return f"{'hint' if warning.category is Hint else 'note'}: {text}"


def _in_flags(problem: object) -> str:
    return problem.worded(_as_flag) if isinstance(problem, Worded) else str(problem)


def _as_flag(keyword: Keyword) -> str:
    """Spell a keyword as its flag, so that `axes=(1, 2)` becomes `--axes 1,2`."""
    name, value = keyword.name.replace("_", "-"), keyword.value
    if value is None or isinstance(value, bool):
        return _FLAGS.get((keyword.name, value)) or (
            f"--no-{name}" if value is False else f"--{name}"
        )
    text = ",".join(map(str, value)) if isinstance(value, tuple | list) else str(value)
    return f"--{name} {quoted(text)}"


def quoted(word: str) -> str:
    """Quote a word for the shell, if it needs that. Windows' cmd.exe knows only double quotes."""
    if "^" in word or shlex.quote(word) == word:
        return word
    return f'"{word}"' if sys.platform == "win32" else shlex.quote(word)
