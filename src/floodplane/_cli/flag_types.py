"""How the text after a flag is read."""

import math
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import click

from floodplane._raster.raster import Scale
from floodplane._raster.units import METRES

PATH = click.Path(path_type=Path, readable=False, allow_dash=True)

_SPELLINGS = str.maketrans("\N{MICRO SIGN}\N{GREEK SMALL LETTER MU}²³", "uu23", "^ ")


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


def explaining(parse: Callable[[Any], object]) -> Callable[[Any], object]:
    """Before 8.4, click drops the message of a parser's ValueError."""

    def convert(text: Any) -> object:
        try:
            return parse(text)
        except ValueError as error:
            raise click.BadParameter(str(error)) from error

    return convert


def parse_bytes(text: str) -> int:
    found = re.fullmatch(r"(\d{1,30}(?:\.\d+)?) ?([KMGT]?)(?:i?B)?", text, re.IGNORECASE)
    if not found:
        raise ValueError(f"{text!r} is not a size such as 500M or 64G")
    return int(float(found[1]) * (1 << 10 * " KMGT".index(found[2].upper() or " ")))


def parse_connectivity(text: str) -> int | str:
    if text != "full" and not text.isdecimal():
        raise ValueError(f"{text!r} is neither a whole number nor 'full'")
    return text if text == "full" else int(text)


class Size(NamedTuple):
    """A number of cells or, with a unit, an area or a volume."""

    amount: float
    length_unit: str = ""
    dimensions: int = 0

    @classmethod
    def parse(cls, text: str) -> "Size":
        if re.fullmatch(r"\s*\+?\d[\d_]*\s*", text):
            return cls(int(text))
        pattern = rf"((?:\d+\.?\d*|\.\d+)(?:e[-+]?\d\d?)?)({'|'.join(METRES)})([23])"
        if not (found := re.fullmatch(pattern, text.translate(_SPELLINGS))):
            raise ValueError(f"{text!r} is neither a number of cells nor a size such as 5mm^3")
        return cls(float(found[1]), found[2], int(found[3]))

    def in_cells(self, scale: Scale | None) -> int:
        """The most cells that fit in it."""
        if not self.length_unit:
            return int(self.amount)
        given = f"--max-size {self.amount:g}{self.length_unit}^{self.dimensions}"
        if scale is None or scale.length_unit not in METRES:
            raise ValueError(f"{given}: the size of its cells is not known; give a number of cells")
        if scale.dimensions != self.dimensions:
            raise ValueError(f"{given}: its cells are measured in {scale.unit}")
        if not isinstance(scale.cell_sizes((slice(0, 1),) * scale.dimensions), float):
            raise ValueError(f"{given}: its cells differ in size; give a number of cells")
        ratio = METRES[self.length_unit] / METRES[scale.length_unit]
        # Cell sizes are often stored as float32, a shade above the round number that was meant.
        return math.floor(self.amount * ratio**self.dimensions / scale.cell_size * (1 + 1e-6))
