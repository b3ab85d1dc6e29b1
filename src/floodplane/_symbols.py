"""Arrays of one-character symbols, seen as the integers that the engine works on."""

import numpy as np

from floodplane._types import Array


def codes_of(symbols: Array) -> Array:
    """A view of a `U1` or `S1` array as code points."""
    code = np.dtype(f"u{symbols.itemsize}")
    return symbols.view(code if symbols.dtype.isnative else code.newbyteorder())


def upper_case(symbols: Array) -> Array:
    """A `U1` array with a to z as A to Z. Many times quicker than `np.strings.upper`."""
    codes = codes_of(symbols)
    is_small = (codes >= ord("a")) & (codes <= ord("z"))
    return np.where(is_small, codes - (ord("a") - ord("A")), codes).view("U1")
