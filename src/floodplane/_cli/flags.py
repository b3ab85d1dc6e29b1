"""The flags that several commands share, and how their text is read."""

import math
import re
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar

import click

from floodplane._io.files import MAX_BYTES

T = TypeVar("T")
Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

PATH = click.Path(path_type=Path, readable=False, allow_dash=True)


def parse_numbers(text: str) -> tuple[float, ...]:
    """Numbers split by commas. Whole ones stay `int`, so that 64-bit values are exact."""
    parts = text.strip("()[] ").split(",")
    return tuple(
        int(part) if re.fullmatch(r"\s*[-+]?\d+\s*", part) else float(part) for part in parts
    )


class Numbers(click.ParamType):  # type: ignore[type-arg]  # generic only in newer clicks
    def __init__(self, example: str, *, whole: bool = False, finite: bool = False) -> None:
        self.name, self.whole, self.finite = example, whole, finite

    def convert(self, value: Any, param: Any, ctx: Any) -> tuple[float, ...]:
        try:
            numbers = parse_numbers(value)
        except ValueError:
            numbers = (math.nan,)
        inexact = [number for number in numbers if isinstance(number, float)]
        if any(self.whole or math.isnan(n) or (self.finite and math.isinf(n)) for n in inexact):
            kind = "whole numbers" if self.whole else "numbers"
            self.fail(f"{value!r} is not {kind} split by commas, as in {self.name}", param, ctx)
        return numbers


def _parse_bytes(text: str) -> int:
    found = re.fullmatch(r"(\d{1,30}(?:\.\d+)?) ?([KMGT]?)(?:i?B)?", text, re.IGNORECASE)
    if not found:
        raise ValueError(f"{text!r} is not a size such as 500M or 64G")
    return int(float(found[1]) * (1 << 10 * " KMGT".index(found[2].upper() or " ")))


def _parse_connectivity(text: str) -> int | str:
    if text != "full" and not text.isdecimal():
        raise ValueError(f"{text!r} is neither a whole number nor 'full'")
    return text if text == "full" else int(text)


def take(group: type[T], options: dict[str, Any]) -> T:
    """Build a dataclass from the options that have its fields' names."""
    names = {field.name for field in fields(group)}  # type: ignore[arg-type]
    return group(**{name: options[name] for name in names & options.keys()})


def _together(*decorators: Decorator) -> Decorator:
    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def _levels(flag: str, metavar: str, text: str) -> Decorator:
    return click.option(flag, type=Numbers("0.5 or 10,20,30"), metavar=metavar, help=text)


def _axes(flag: str, text: str) -> Decorator:
    return click.option(flag, type=Numbers("1,2", whole=True), metavar="A,B", help=text)


def _in_and_out(name: str, printed: str) -> Decorator:
    text = f"The file to write, which may be {name}. Without it {printed} is printed."
    return _together(
        click.argument("source", metavar=name, type=PATH),
        click.option("-o", "--output", type=PATH, metavar="OUT", help=text),
    )


_json = click.option("--json", "as_json", is_flag=True, help="Print a report, and nothing else.")

files = _in_and_out("IN", "a text grid")
board = _together(_in_and_out("BOARD", "the board"), _json)

seeds = _together(
    click.option(
        "--at",
        type=Numbers("12,30", whole=True),
        multiple=True,
        metavar="I,J[,K]",
        help="A seed in array order, counted from 0: row, then column. Repeatable.",
    ),
    click.option(
        "--xy",
        type=Numbers("30,12", whole=True),
        multiple=True,
        metavar="X,Y",
        help="A seed as an image viewer shows it, from the top left. Repeatable.",
    ),
    click.option(
        "--map",
        "on_map",
        type=Numbers("642900,8275000", finite=True),
        multiple=True,
        metavar="X,Y",
        help="A seed in the file's coordinate system. Repeatable.",
    ),
    click.option(
        "--from",
        "start",
        type=click.Choice(["border", "nodata"]),
        multiple=True,
        help="Start all along the border, or start in nodata and cross it.",
    ),
)

rule = _together(
    _levels("--tolerance", "T", "Enter cells within T of the seed's value. Default: equal ones."),
    click.option(
        "--compare",
        type=click.Choice(["seed", "neighbor"]),
        default="seed",
        help="What --tolerance is measured from: the seed (default), or the cell a step leaves.",
    ),
    _levels("--low", "V", "Enter cells of V or more."),
    _levels("--high", "V", "Enter cells of V or less."),
    click.option("--boundary", metavar="V", help="Enter every cell that is not V."),
)

background = _together(
    click.option(
        "--background",
        metavar="V",
        help="The number, colour or symbol of empty cells. Default: 0, or transparent.",
    ),
    _levels("--above", "T", "First turn the input into the mask of cells above T."),
)


def common(connectivity: str = "1", *, flat: bool = False, in_blocks: bool = True) -> Decorator:
    """The grid, the report and the limit on size, less what a command has no use for."""
    axes = [
        _axes("--axes", "The connected axes; each slice across the others stands alone."),
        _axes("--wrap", "Axes whose two ends are joined."),
    ]
    scheduler = click.option(
        "--scheduler", metavar="ADDRESS", help="The Dask cluster on which to work on Zarr."
    )
    return _together(
        click.option(
            "--connectivity",
            type=_parse_connectivity,
            default=connectivity,
            metavar="N",
            help="How many axes a step may move along, or 'full'; or 4 or 8 neighbours in 2-D, "
            f"6, 18 or 26 in 3-D. Default: {connectivity}.",
        ),
        *([] if flat else axes),
        click.option(
            "--workers",
            type=click.IntRange(min=1),
            metavar="N",
            help="Threads. Default: as many as help.",
        ),
        *([scheduler] if in_blocks else []),
        click.option(
            "--channel-axis",
            type=int,
            metavar="A",
            help="The axis that holds colours or bands, where the file does not say.",
        ),
        _json,
        click.option(
            "--preview", type=PATH, metavar="PNG", help="Also draw the region over the input."
        ),
        click.option(
            "--max-bytes",
            type=_parse_bytes,
            default=f"{MAX_BYTES >> 30}G",
            metavar="SIZE",
            help=f"Refuse an input that unpacks to more. Default: {MAX_BYTES >> 30}G.",
        ),
    )
