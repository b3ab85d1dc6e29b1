"""Whatever is no grid gets one clear error, with its place where it has one."""

import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from floodplane._io.errors import FormatError
from floodplane._io.formats import text
from floodplane._io.formats.text import limits
from floodplane._io.formats.text.grid import parse
from floodplane._io.formats.text.writing import rewrite
from floodplane._raster.raster import Raster

pytestmark = pytest.mark.filterwarnings("ignore::floodplane._io.errors.Note")

PIECES = [
    *"XXOOxo#.,,;\t  \n\n\n\r[]()\"'\\019-_e={}█\u00a0\u2028\ufeff\x0c",
    *("|", "sep=|\n", "at = [1,2]", "{{1,"),
    *("nan", "true", "Title", "1.5", "1,234", "9" * 20, "\\u00e9", "\\ud800", "```", "[[", "]]"),
]
GRID_LIKE = st.lists(st.sampled_from(PIECES), max_size=24).map("".join)
SOUND = ["XO\nOX\n", "1,2\n3,4\n", "1,5;2\n3;4\n", '[["X", "O"], ["O", "X"]]', '["XO", "OX"]']
DAMAGED = st.builds(
    lambda source, at, cut, piece: source[:at] + piece + source[at + cut :],
    st.sampled_from(SOUND),
    st.integers(0, 24),
    st.integers(0, 2),
    st.sampled_from(PIECES),
)


@settings(max_examples=2000)
@given(
    st.binary() | st.builds(str.encode, GRID_LIKE | DAMAGED, st.sampled_from(["utf-8", "utf-16"])),
    st.sampled_from(["", ".csv"]),
    st.sampled_from([None, "XO"]),
)
def test_any_bytes_give_a_grid_or_a_clear_error(data, suffix, alphabet):
    try:
        grid = parse(data, suffix, alphabet)
    except FormatError as error:
        message = str(error)
    else:
        assert grid.cells.ndim >= 2
        assert grid.cells.size
        assert rewrite(grid, grid.cells.copy()) == data
        return
    assert re.match(r"line \d+, column \d+: |byte \d+ |there is no grid", message)
    assert message.isprintable()


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("", "it is empty"),
        ("XXX\nXOOX\nXXXX\n", "line 1, column 4: this row has 3 cells where others have 4"),
        ("AAA\nBBCC\nBBCC\n", "line 1, column 4: this row has 3 cells"),
        ("1,2\r\n\r\n3,4\r\n5,6,7\r\n", "line 4, column 5: this row has 3 cells"),
        ("1;2;3\n4,5,6\n7,8,9\n", "line 1, column 6: this row has 1 cell "),
        ("111\n11\n101\n", "line 2, column 3"),
        ("1,2\n3,4\nTotal: 10\n", "line 3"),
        ("MAZE\n####\n#..#\n", "line 1, column 1: this line may be a title or a row"),
        ("10,oops,30\n40,50,60\n", "line 1, column 4: 'oops' is not a number"),
        ("10, 20\n30, #DIV/0!\n", "line 2, column 5: '#DIV/0!' is not a number"),
        ("x 2\n30 40\n", "line 1, column 1: 'x' is not a number"),
        ("red red\nred tan\n", "'red' is no cell"),
        ("10,2_0\n", "'2_0' is not a number"),
        ("X,O\nX,OO\n", "line 2, column 3: 'OO' is not one symbol"),
        ("X,O,X\nX,,X\n", "line 2, column 3: an empty cell"),
        ("sea,sea\nsea,ice\n", "'sea' is no cell"),
        ("999;1,234\n", "line 1, column 5: '1,234' may have a decimal mark or a thousands mark"),
        ("999;1.234\n", "thousands"),
        ('999,"1,234"\n', "thousands"),
        ("1.5;2\n3;4,5\n", "line 2, column 3: '4,5' has a comma where others have a point"),
        (",0,1\n0,5,6\n1,7,8\n", "look like labels"),
        (f"1,{2**64}\n", "line 1, column 3: '18446744073709551616' does not fit"),
        ("XO\nO\x1b[2J\n", r"line 2, column 2: control character '\x1b'"),
        ("XO\nO\u200b\n", r"line 2, column 2: '\u200b' cannot be seen"),
        ("[[1, 2],\n [3, 4]", "line 1, column 1: this list is never closed"),
        ("[[1, 2], 3]", "line 1, column 10: found '3'"),
        ("[[1, 2], [[3, 4]]]", "not nested as deep"),
        ("[[[1], [2]], [[3]]]", "length is 1 where the first one's is 2"),
        ("[[1, 2]]\n[[3, 4]]", "a second grid"),
        ("[[1, 2]]\n3, 4", "line 2, column 1: more text after the grid"),
        ("[[1, 2]], [3, 4, 5]]", "line 1, column 11: more text after the grid"),
        ("[1, 2]\n[3, 4]\n5, 6, 7", "line 3, column 1: more text after the grid"),
        ('{"a": [[1, 2]], "b": [[3, 4]]}', "column 22: a second grid"),
        ("3\n1 1 1\n1 0 1\n", "--title-lines 1"),
        ("[[\u201cX\u201d]]", "curly quotes"),
        ("[[1, , 2]]", "an empty cell is not a number"),
        ("[]", "no cells"),
    ],
)
def test_faults_are_named(source, message):
    with pytest.raises(FormatError, match=re.escape(message)):
        parse(source.encode())


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("X00X\nXOOX\n", "line 1, column 2: '0' is not one of X, O"),
        ("0000\nXOOX\n", "line 1, column 1: '0'"),
        ("XQX\nXOOX\nXXXX\n", "line 1, column 4"),
        ("Board\nx o\nx q\n", "line 3, column 3: 'q'"),
        ("XXXX\nX OX\nXXXX\n", "line 2, column 2: ' '"),
    ],
)
def test_a_faulty_row_of_a_board_is_never_a_title(source, message):
    with pytest.raises(FormatError, match=re.escape(message)):
        parse(source.encode(), alphabet="XO")


def test_title_lines_past_the_end():
    with pytest.raises(FormatError, match="no grid in it below --title-lines 9"):
        parse(b"1 2\n3 4", title_lines=9)


def test_cut_off_utf_16():
    with pytest.raises(FormatError, match="cut off"):
        parse("XO\n".encode("utf-16")[:-1])


def test_nesting_limit():
    depth = limits.MAX_NESTING
    assert parse(b"[" * depth + b"1" + b"]" * depth).cells.ndim == depth
    with pytest.raises(FormatError, match=f"column {depth + 1}: lists nest over the limit"):
        parse(b"[" * 1_000_000)


def test_size_limits(tmp_path):
    with (tmp_path / "sparse.txt").open("wb") as file:
        file.truncate(limits.MAX_FILE_BYTES + 1)
    with pytest.raises(FormatError, match="limit of 1 GiB"):
        text.read(tmp_path / "sparse.txt")
    with pytest.raises(FormatError, match="limit of 2,000,000 lines"):
        parse(b"X\n" * (limits.MAX_ROWS + 1))
    with pytest.raises(FormatError, match="limit of 32,000,000 characters"):
        parse(b"X" * (limits.MAX_ROW_LENGTH + 1))
    with pytest.raises(FormatError, match="limit of 10 bytes"):
        parse(b"1,2\n3,4\n", max_bytes=10)


@pytest.mark.parametrize(
    ("data", "cells", "message"),
    [
        (b"12\n", [[1, 10]], "10 does not fit a grid of packed digits"),
        (b"XO\n", [["X", "red"]], "'red' cannot be a cell"),
        (b"XO\n", [["X", "\n"]], "cannot be a cell"),
        (b"X\xe9\n", [["X", "█"]], "save the input as UTF-8"),
    ],
)
def test_a_value_that_the_style_cannot_hold(data, cells, message):
    with pytest.raises(FormatError, match=message):
        rewrite(parse(data), np.array(cells))


@pytest.mark.parametrize("channel_axis", [None, 2])
def test_lines_hold_two_axes(tmp_path, channel_axis):
    with pytest.raises(FormatError, match=r"\.json or \.npy"):
        text.write(Raster(np.zeros((2, 2, 3)), channel_axis), tmp_path / "out.csv")
