"""Lines for people, on standard error."""

import re
import warnings

import click

from .._formats.base import Note

_KEYWORD = re.compile(r"\b(axes|wrap|connectivity|workers|compare|tolerance|low|high|max_size)=")


class Hint(Note):
    """Advice on a result that is probably not what was meant."""


def hint(message: str) -> None:
    warnings.warn(message, Hint, stacklevel=2)


def say(message: str) -> None:
    """Print one line. Names and text from files may hold anything, so controls are escaped."""
    shown = (c if c.isprintable() else c.encode("unicode_escape").decode() for c in message)
    click.echo("".join(shown), err=True)


def word_warning(warning: warnings.WarningMessage) -> str:
    text = str(warning.message)
    if not issubclass(warning.category, Note):
        text = in_flags(" ".join(text.split()))
    return f"{'hint' if warning.category is Hint else 'note'}: {text}"


def in_flags(message: str) -> str:
    """Reword the array functions' `axes=(1, 2)` as `--axes 1,2`."""
    message = re.sub(
        r"(?<==)\((-?\d+(?:, -?\d+)*),?\)", lambda found: found[1].replace(" ", ""), message
    )
    message = _KEYWORD.sub(lambda found: f"--{found[1].replace('_', '-')} ", message)
    return re.sub(r"(?<=\S)  ", " ", message)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
