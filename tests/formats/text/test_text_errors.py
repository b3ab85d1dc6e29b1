"""Whatever is no grid gets one clear error, with its place where it has one."""

import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import floodplane as fp
from floodplane._io.contract import Reading
from floodplane._io.errors import FormatError
from floodplane._io.formats import text
from floodplane._io.formats.text.errors import LIMITS
from floodplane._io.formats.text.grid import parse
from floodplane._io.formats.text.writing import to_bytes
from floodplane._raster.raster_data import RasterData
from floodplane._raster.records import Axes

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
        grid = parse(data, suffix, alphabet=alphabet)
    except FormatError as error:
        message = str(error)
    else:
        assert grid.cells.ndim >= 2
        assert grid.cells.size
        assert to_bytes(grid.cells, suffix, grid) == data
        return
    assert re.match(r"line \d+|it is cut off|there is no grid", message)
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
        ("1,2\n3,4\nTotal,3,4\n", "line 3"),
        ("MAZE\n####\n#..#\n", "line 1, column 1: this may be a title or a row"),
        ("10,oops,30\n40,50,60\n", "line 1, column 4: 'oops' is not a number"),
        ("10, 20\n30, #DIV/0!\n", "line 2, column 5: '#DIV/0!' is not a number"),
        ("x 2\n30 40\n", "line 1, column 1: 'x' is not a number"),
        ("red red\nred tan\n", "'red' is not a number"),
        ("10,2_0\n", "'2_0' is not a number"),
        ("X,O\nX,OO\n", "line 2, column 3: 'OO' is not one symbol"),
        ("X,O,X\nX,,X\n", "line 2, column 3: an empty cell"),
        ("sea,sea\nsea,ice\n", "'sea' is not a number"),
        ("999;1,234\n", "line 1, column 5: '1,234' may have a decimal mark or a thousands mark"),
        ("999;1.234\n", "thousands"),
        (
            "1 250,5;7\n1 300;2 000,25\n",
            "line 1, column 1: '1 250,5' has a space between its thousands",
        ),
        ("7\t1\xa0250\n8\t1\xa0300\n", "thousands"),
        ("1 2 3\n4 5 6\n7 oops 9\n1 2 3\n", "line 3, column 3: 'oops' is not a number"),
        ("aab\nabb\nabcd\naaa\n", "line 3"),
        ("3 4\n1 2\nABCD\nEFGH\nIJKL\n", "line "),
        ('999,"1,234"\n', "thousands"),
        ("1.5;2\n3;4,5\n", "line 2, column 3: '4,5' has a comma where others have a point"),
        ("1,250;2,500\n", "thousands"),
        ("0,1,2\n5,5,5\n", "give title_lines=1 or title_lines=0"),
        ("Heights\n\n1 2 3\n5 5 5\n", "give title_lines=3 or title_lines=2"),
        ("3 2\n1 1\n1 0\n0 0\n", "a title or a row"),
        ("3 4\n110\n110\n001\n", "a title or a row"),
        ("Input: ###\n#.#\n###\n", "a title or a row"),
        ("ABC\nDEFG\nHIJK\n", "line 1, column 4: this row has 3 cells"),
        ("XX\r\nXO\r\n\r\nXX\r\nOX\r\n", "line 3 is blank"),
        ("Ab\naB\n", "'b' is also there as a capital; give match_case=True or match_case=False"),
        ("Жж\nЖЖ\n", "also there as a capital"),
        ("Heights\nNCOLS 2\nNROWS 1\nXLLCORNER 0\n5 5\n", "floodplane[geo]"),
        ("XO\nO\0\nXO\n", "line 2, column 2: a zero byte"),
        (f"1,{2**64}\n", "line 1, column 3: '18446744073709551616' does not fit"),
        ("XO\nO\x1b\n", r"line 2, column 2: '\x1b' cannot be seen"),
        ("XO\nO\u200b\n", r"line 2, column 2: '\u200b' cannot be seen"),
        ("[[1, 2],\n [3, 4]", "line 1, column 1: this list is never closed"),
        ("[[1, 2], 3]", "line 1, column 10: found '3'"),
        ("[[1, 2], [[3, 4]]]", "not nested as deep"),
        ("[[[1], [2]], [[3]]]", "this list is not as long as the first"),
        ("[[1, 2]]\n[[3, 4]]", "a second grid"),
        ("[[1, 2]]\n3, 4", "line 2, column 1: this may be one more row"),
        ("[[1, 2]], [3, 4, 5]]", "line 1, column 11: this may be one more row"),
        ("[1, 2]\n[3, 4]\n5, 6, 7", "line 3"),
        ('{"a": [[1, 2]], "b": [[3, 4]]}', "column 22: a second grid"),
        ("7\n1 1 1\n1 0 1\n", "title_lines=1"),
        ("[[1, , 2]]", "an empty cell is not a number"),
        ("[]", "no cells"),
        ("| west | east |\n|---|---|\n", "'west' is not a number"),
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
    with pytest.raises(FormatError, match="no grid in it"):
        parse(b"1 2\n3 4", title_lines=9)


def test_cut_off_utf_16():
    with pytest.raises(FormatError, match="cut off"):
        parse("XO\n".encode("utf-16")[:-1])


@pytest.mark.parametrize("encoding", ["gbk", "shift_jis", "big5", "euc_kr"])
@pytest.mark.parametrize(
    "source", ["■■■■\n■□□■\n", "■■■■\n#..#\n", "1\uff0c1\n1\uff0c0\n", "[[1]\uff0c[0]]", '[["■"]]']
)
def test_cells_in_another_encoding_need_its_name(source, encoding):
    with pytest.raises(FormatError, match="name its encoding"):
        parse(source.encode(encoding))
    grid = parse(source.encode(encoding), encoding=encoding)
    assert grid.cells.tolist() == parse(source.encode()).cells.tolist()


def test_an_unknown_encoding():
    with pytest.raises(FormatError, match="encoding='rot13' names no known encoding"):
        parse(b"XO", encoding="rot13")


def test_nesting_limit():
    depth = LIMITS["nested lists"]
    assert parse(b"[" * depth + b"1" + b"]" * depth).cells.ndim == depth
    with pytest.raises(FormatError, match="limit of 32 nested lists"):
        parse(b"[" * 1_000_000)


def test_size_limits(tmp_path):
    with (tmp_path / "sparse.txt").open("wb") as file:
        file.truncate(LIMITS["bytes"] + 1)
    with pytest.raises(FormatError, match="limit of 1,073,741,824 bytes"):
        text.read(tmp_path / "sparse.txt", Reading())
    with pytest.raises(FormatError, match="limit of 2,000,000 rows"):
        parse(b"X\n" * (LIMITS["rows"] + 1))
    with pytest.raises(FormatError, match="limit of 32,000,000 characters"):
        parse(b"X" * (LIMITS["characters a row"] + 1))
    with pytest.raises(FormatError, match="limit of 10 bytes"):
        parse(b"1,2\n3,4\n", max_bytes=10)


@pytest.mark.parametrize(
    ("data", "cells", "message"),
    [
        (b"12\n", [[1, 10]], "10 does not fit a packed grid"),
        (b"XO\n", [["X", "red"]], "'red' cannot be a cell"),
        (b"XO\n", [["X", "\n"]], "cannot be a cell"),
        (b"Caf\xe9\nXO\n", [["X", "█"]], "give encoding="),
    ],
)
def test_a_value_that_the_style_cannot_hold(data, cells, message):
    with pytest.raises(FormatError, match=message):
        to_bytes(np.array(cells), "", parse(data))


@pytest.mark.parametrize("roles", ["???", "??c"])
def test_lines_hold_two_axes(tmp_path, roles):
    with pytest.raises(ValueError, match=r"\.json or \.npy"):
        fp.Raster(RasterData(np.zeros((2, 2, 3)), Axes(roles))).save(tmp_path / "out.csv")
