"""Rows that are read or written as a whole give what they give a field at a time."""

import re
from unittest import mock

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from floodplane._io.errors import FormatError
from floodplane._io.formats.text import blocks, fields, values
from floodplane._io.formats.text.grid import parse
from floodplane._io.formats.text.writing import to_bytes

SEPARATORS = [",", ";", "|", "\t", fields.SPACES]


@st.composite
def texts(draw, cells):
    """Draw a grid in one style, whose cells may have one of their own."""
    gap = draw(st.sampled_from([",", ", ", " , ", ";", "\t", " ", "  ", ""]))
    quote = draw(st.sampled_from(["", '"', "'"])) if gap else ""
    grid = draw(arrays(object, st.tuples(st.integers(1, 4), st.integers(1, 5)), elements=cells))
    rows = [gap.join(quote + cell + quote for cell in row) for row in grid]
    if "," in gap and draw(st.booleans()):
        return "[" + ", ".join(f"[{row}]" for row in rows) + "]"
    return draw(st.sampled_from(["\n", "\r\n"])).join(rows)


def outcome(text, paint, alphabet=None):
    """Read a grid, and write it with `paint` in every other cell."""
    try:
        grid = parse(text.encode(), alphabet=alphabet)
        cells = grid.cells.copy()
        cells.reshape(-1)[::2] = paint[cells.dtype.kind == "U"]
        return repr(grid.cells.tolist()), grid.cells.dtype, to_bytes(cells, "", grid)
    except FormatError as error:
        return str(error)


@given(st.text(" ,;\t\"'\\ab1é", max_size=14), st.sampled_from(SEPARATORS))
def test_symbols_that_are_sliced_out_are_the_fields(row, separator):
    for each in row, separator.join(row), separator.join(f'"{symbol}"' for symbol in row):
        if places := fields.places_of_symbols(each, separator):
            assert list(each[places]) == list(map(fields.content, fields.split(each, separator)))


@given(
    texts(st.sampled_from("XXXOOOxo") | st.sampled_from("XO#.]\\ é'"))
    | texts(st.sampled_from("019")),
    st.tuples(st.sampled_from([7, 12]), st.sampled_from("X7#é")),
    st.sampled_from([None, "XO"]),
)
def test_symbols(text, paint, alphabet):
    found = outcome(text, paint, alphabet)
    with (
        mock.patch.object(fields, "_SYMBOL_AND_GAP", re.compile("(?!)")),
        mock.patch("floodplane._io.formats.text.writing._plain_codes", return_value=None),
    ):
        assert found == outcome(text, paint, alphabet)


ODD_NUMBERS = [
    "1.0",
    "-2.5e3",
    "+7",
    "1_0",
    "1-2",
    "-",
    "",
    "nan",
    "NA",
    "inf",
    "0x1",
    "1,5",
    "1 2",
]


@given(texts(st.integers(-99, 99).map(str) | st.sampled_from([*ODD_NUMBERS, str(2**63), "9" * 20])))
def test_numbers(text):
    found = outcome(text, (1, "X"))
    with mock.patch.object(values, "_bare_numbers", return_value=None):
        assert found == outcome(text, (1, "X"))


def test_numbers_in_many_batches():
    numbers = np.random.default_rng(0).integers(0, 999, (300, 40)).astype(float)
    numbers[150, 3] = np.nan
    text = "\n".join(",".join(f"{n:g}".replace("nan", "NA") for n in row) for row in numbers)
    np.testing.assert_array_equal(parse(text.encode()).cells, numbers)


def test_a_bracket_in_quotes_ends_no_row():
    cells = parse(b"""[["a", "]", "b"], ['a', ']', '"']]""").cells
    assert cells.tolist() == [["a", "]", "b"], ["a", "]", '"']]


@given(st.text("a\r\n"), st.integers(0, 3))
def test_lines_end_in_any_way(text, start):
    expected = [line.span() for line in re.compile("a+").finditer(text, start)]
    assert list(blocks.lines_in(text, start, len(text))) == expected
