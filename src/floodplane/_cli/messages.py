"""Lines for people, on standard error."""

import warnings

import click

from floodplane._engine.errors import Keyword, Worded
from floodplane._io.errors import Note


class Hint(Note):
    """Advice on a result that is probably not what was meant."""


def hint(message: str) -> None:
    warnings.warn(message, Hint, stacklevel=2)


def say(message: str) -> None:
    """Print one line. Names and text from files may hold anything, so controls are escaped."""
    shown = (c if c.isprintable() else c.encode("unicode_escape").decode() for c in message)
    click.echo("".join(shown), err=True)


def word_warning(warning: warnings.WarningMessage) -> str:
    text = in_flags(warning.message)
    if not issubclass(warning.category, Note):
        text = " ".join(text.split())
    return f"{'hint' if warning.category is Hint else 'note'}: {text}"


def in_flags(problem: object) -> str:
    """The message of an error or a warning, with `axes=(1, 2)` spelled as `--axes 1,2`."""

    def flag(keyword: Keyword) -> str:
        name, value = keyword
        items = () if value is None else value if isinstance(value, tuple) else (value,)
        return f"--{name.replace('_', '-')} {','.join(map(str, items))}".rstrip()

    return problem.worded(flag) if isinstance(problem, Worded) else str(problem)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
