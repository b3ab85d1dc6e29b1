"""Lines for people, on standard error."""

import click


def say(message: str) -> None:
    """Print one line. Names and text from files may hold anything, so controls are escaped."""
    shown = (c if c.isprintable() else c.encode("unicode_escape").decode() for c in message)
    click.echo("".join(shown), err=True)
