"""Lines for people, on standard error."""

import re
import warnings

import click

from .._formats.base import Note

_NAMES = "axes|wrap|connectivity|workers|compare|tolerance|low|high|max_size"
_KEYWORD = re.compile(rf"\b({_NAMES})=(\([-\d, ]*\)|'\w+'|[-\w.]*\w)?|^({_NAMES})\b")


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

    def flag(found: re.Match[str]) -> str:
        value = (found[2] or "").strip("(),'").replace(" ", "")
        return f"--{(found[1] or found[3]).replace('_', '-')} {value}".rstrip()

    return _KEYWORD.sub(flag, message)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
