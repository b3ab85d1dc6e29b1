"""Each way of writing a grid reads as the clean one does, and is written back the same way."""

import dataclasses
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from floodplane._errors import Note
from floodplane._io.formats import text
from floodplane._io.formats.text.grid import parse
from floodplane._io.formats.text.writing import rewrite
from floodplane._raster.raster import Raster

pytestmark = pytest.mark.filterwarnings("ignore::floodplane._io.errors.Note")
NAN = float("nan")


def lines(separator, cell="{}", row="{}", end="\n"):
    return lambda rows: "".join(
        row.format(separator.join(map(cell.format, cells))) + end for cells in rows
    )


SEPARATED = {
    "spaces": lines(" "),
    "wide spaces": lines("   ", row="  {}  "),
    "tabs": lines("\t"),
    "double tabs": lines("\t\t"),
    "commas": lines(","),
    "commas and spaces": lines(", "),
    "semicolons": lines(";", end="\r\n"),
    "quoted": lines(",", '"{}"'),
    "trailing separator": lines(",", row="{},"),
    "empty outer columns": lines(";", row=";;{};"),
    "empty rows": lines(",", end="\n,,\n"),
    "a list on each line": lines(", ", '"{}"', "[{}]"),
    "json": json.dumps,
    "indented json": lambda rows: json.dumps(rows, indent=2),
    "json object": lambda rows: json.dumps({"size": [1, 2], "board": rows, "by": "me"}),
    "python": lambda rows: f"board = {rows!r}\n",
    "tuples": lambda rows: repr(tuple(map(tuple, rows))),
    "leetcode": lambda rows: f"Input: board = {json.dumps(rows)}, click = [0,0]\nOutput: ?\n",
    "java": lambda rows: "x[][] = " + repr(rows).replace("[", "{").replace("]", "}") + ";\n",
    "commented": lambda rows: "[\n" + "".join(f"  {row!r},  # a row\n" for row in rows) + "]\n",
    "numpy print": lambda rows: str(np.array(rows)),
    "numpy repr": lambda rows: repr(np.array(rows)),
}
PACKED = {
    "packed": lines(""),
    "indented": lines("", row="    {} \t"),
    "old mac": lines("", end="\r"),
    "blank lines": lines("", end="\r\n \r\n"),
    "no last line end": lambda rows: lines("")(rows).rstrip(),
    "list of strings": lambda rows: json.dumps(["".join(row) for row in rows]),
}
STYLES = SEPARATED | PACKED
FRAMES = ["{}", "Puzzle 7, née 6\n\n{}", "# made today\nBy: me\n{}", "```text\n{}\n```\n"]
ENCODINGS = [
    *(("\ufeff", f"utf-{name}") for name in ("8", "16-le", "16-be", "32-le", "32-be")),
    *(("", codec) for codec in ("utf-8", "utf-16-le", "utf-16-be", "cp1252")),
]


def pairs(dtype, elements):
    shapes = st.tuples(st.integers(2, 5), st.integers(2, 5))
    return shapes.flatmap(lambda shape: arrays(dtype, (2, *shape), elements=elements))


@pytest.mark.parametrize("style", STYLES)
@settings(max_examples=30)
@given(
    boards=pairs("U1", st.sampled_from("XO")),
    frame=st.sampled_from(FRAMES),
    encoding=st.sampled_from(ENCODINGS),
    case=st.sampled_from([np.strings.upper, np.strings.lower]),
    alphabet=st.sampled_from([None, "XO"]),
)
def test_a_board_keeps_its_style(style, boards, frame, encoding, case, alphabet):
    bom, codec = encoding
    before, after = (
        (bom + frame.format(STYLES[style](case(board).tolist()))).encode(codec) for board in boards
    )
    grid = parse(before, alphabet=alphabet)
    assert grid.cells.tolist() == boards[0].tolist()
    assert rewrite(grid, boards[1]) == after


@pytest.mark.parametrize("style", [name for name in SEPARATED if "numpy" not in name])
@settings(max_examples=30)
@given(
    grids=pairs(np.int64, st.integers(-(2**63), 2**63 - 1)) | pairs(float, st.floats(width=64)),
    frame=st.sampled_from(FRAMES),
)
def test_numbers_survive_a_round_trip(style, grids, frame):
    grid = parse(frame.format(STYLES[style](grids[0].tolist())).encode())
    np.testing.assert_array_equal(grid.cells, grids[0], strict=True)
    np.testing.assert_array_equal(parse(rewrite(grid, grids[1])).cells, grids[1])


@pytest.mark.parametrize(
    ("source", "cells"),
    [
        ("110\n011\n", [[1, 1, 0], [0, 1, 1]]),
        ("1.5\n-2\n30\n", [[1.5], [-2], [30]]),
        ("1,5;2\n3;-0,25\n", [[1.5, 2], [3, -0.25]]),
        ("1,5 2\n3 4\n5 6\n", [[1.5, 2], [3, 4], [5, 6]]),
        ("1,5\t2,5\n3,5\t4,5\n", [[1.5, 2.5], [3.5, 4.5]]),
        ('"1,5",2\n3,"4,25"\n', [[1.5, 2], [3, 4.25]]),
        ("1,250;7\n0,125;8\n", [[1.25, 7], [0.125, 8]]),
        ("sep=;\r\n1;2\r\n3;4\r\n", [[1, 2], [3, 4]]),
        ("sep=|\r\n1|2,5\r\n||\r\n3|4\r\n", [[1, 2.5], [3, 4]]),
        ("|.|\n|#|\n", [list("|.|"), list("|#|")]),
        ("west,east\n1,2\n3,4\n", [[1, 2], [3, 4]]),
        ("2 3\n1 2 3\n4 5 6\n", [[1, 2, 3], [4, 5, 6]]),
        ("1,,3\nNA,5,#N/A\n", [[1, NAN, 3], [NAN, 5, NAN]]),
        ("1\t\t3\n4\t5\t\n", [[1, NAN, 3], [4, 5, NAN]]),
        (",,\n1,,\n3,4,\n", [[NAN] * 3, [1, NAN, NAN], [3, 4, NAN]]),
        ("1e3,\u22122\n+.5,-inf\n", [[1000, -2], [0.5, -np.inf]]),
        ("[[1, null], [2.5, NaN]]", [[1, NAN], [2.5, NAN]]),
        ("[1, 2, 30]", [[1, 2, 30]]),
        ("[[ 1. 20.]\n [ 3.  4.]]", [[1.0, 20], [3, 4]]),
        ("[[[1, 2]], [[3, 4]]]", [[[1, 2]], [[3, 4]]]),
        ("[[true, false]]", [[True, False]]),
        ("18446744073709551615 1\n", np.array([[2**64 - 1, 1]], np.uint64)),
        (r'[["\u2588", "\""], ["\\", "\ud83d\udca3"]]', [["█", '"'], ["\\", "💣"]]),
        (r'["\u2588.", "\\,"]', [["█", "."], ["\\", ","]]),
        ('",",X\nX,","\n', [[",", "X"], ["X", ","]]),
        ("[]..\n.[].\n", [list("[].."), list(".[].")]),
        ("#####\n#   #\n#   #\n#   #\n", [list("#####")] + [list("#   #")] * 3),
        ("The maze\n### \n#  #\n ###\n", [list("### "), list("#  #"), list(" ###")]),
        ("AAAA\nBBCC\n", [list("AAAA"), list("BBCC")]),
        ("X\n", [["X"]]),
        ("Maze\n####\n#..#\n", [list("####"), list("#..#")]),
        ("1E1\n1E1\n", [list("1E1")] * 2),
        ("E,E\n1,1\n1,2\n", [list("EE"), list("11"), list("12")]),
    ],
)
def test_reading(source, cells):
    grid = parse(source.encode())
    np.testing.assert_array_equal(grid.cells, np.array(cells), strict=True)
    assert rewrite(grid, grid.cells.copy()) == source.encode()


@pytest.mark.parametrize(
    "title", ["Box", "Board", "Map 1", "[Level 1]", "2026-01-31", "# 1", "2 5", "Board\n====="]
)
def test_titles_above_a_board(title):
    grid = parse(f"{title}\nXXXXX\nXOOOX\n".encode(), alphabet="XO")
    assert grid.cells.tolist() == [list("XXXXX"), list("XOOOX")]


@pytest.mark.filterwarnings("error::floodplane._io.errors.Note")
@pytest.mark.parametrize(
    "puzzle",
    [
        "image = {}, sr = 0, sc = 0, color = 7\n",
        "click = [0,0], board = {}",
        "Input:\n\n{}\n\nClick : [0,0]\n",
        "image =\n{}\nsr =\n1\n",
        "{}\n1\n1\n2\n",
        "**Input:** grid = `{}`\nExplanation: start at (sr, sc) = (1, 1).",
        "fill({}, [0, 0, 0])",
    ],
)
def test_the_rest_of_a_puzzle_is_kept(puzzle):
    grid = parse(puzzle.format([[4, 4, 0], [4, 0, 4]]).encode())
    cells = [[7, 7, 0], [7, 0, 4]]
    assert rewrite(grid, np.array(cells)).decode() == puzzle.format(cells)


@pytest.mark.parametrize(
    "puzzle",
    [
        "{}click = [0,0]\n",
        "{}\nClick : (0, 0)\ncolor = 2\n",
        "{}x = 1, y = 1",
        "Solve this:\n```\n{}```\nWhat is left?\n",
    ],
)
@pytest.mark.parametrize("separator", ["", " ", ","])
def test_a_puzzles_arguments_may_follow_plain_rows(puzzle, separator):
    before, after = (puzzle.format(lines(separator)(rows)) for rows in (["EE", "EM"], ["1E", "EM"]))
    assert rewrite(parse(before.encode()), np.array([["1", "E"], ["E", "M"]])).decode() == after


@pytest.mark.filterwarnings("error::floodplane._io.errors.Note")
@pytest.mark.parametrize(
    ("source", "title_lines", "cells"),
    [
        ("0,1,2\r\n5,5,5\r\n", 1, [[5, 5, 5]]),
        ("0,1,2\n5,5,5\n", 0, [[0, 1, 2], [5, 5, 5]]),
        ("1 2\r\r3 4\r5 6", 2, [[3, 4], [5, 6]]),
        ("MAZE\n####\n", 0, [list("MAZE"), list("####")]),
        ("Maze\n####\n", 0, [list("Maze"), list("####")]),
        ("sep=|\n0|1\n5|6\n", 2, [[5, 6]]),
        ("Input: [[1, 2]]\nOutput: [[3, 4]]\n", 1, [[3, 4]]),
    ],
)
def test_given_title_lines_nothing_is_guessed(source, title_lines, cells):
    grid = parse(source.encode(), title_lines=title_lines, match_case=True)
    assert grid.cells.tolist() == cells
    assert rewrite(grid, grid.cells.copy()) == source.encode()


def test_bars_separate_cells_in_a_table_or_a_board():
    assert parse(b"5|10\n1|5\n", ".csv").cells.tolist() == [[5, 10], [1, 5]]
    assert parse(b"|X|O|\n|O|X|\n", alphabet="XO").cells.tolist() == [["X", "O"], ["O", "X"]]


def test_a_size_line_that_cannot_be_a_row_of_the_board():
    assert parse(b"2 3\nXOX\nOXO\n", alphabet="XO").cells.shape == (2, 3)


def test_a_table_of_one_column_is_not_packed():
    assert parse(b"12\n34\n", ".csv").cells.tolist() == [[12], [34]]
    assert parse(b"12\n34\n", ".txt").cells.tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize(
    ("source", "value", "expected"),
    [
        ("+1.0,2e0\n03,4.50\n", 7.0, "+1.0,2e0\n03,7.0\n"),
        ("1.50,2.00\n3.25,4.00\n", 7.5, "1.50,2.00\n3.25,7.50\n"),
        ("1.50,2.00\n3.25,4.00\n", 0.125, "1.50,2.00\n3.25,0.125\n"),
        ("1,5;2\n3;4\n", 0.25, "1,5;2\n3;0,25\n"),
        ('"1,5",2\n3,4\n', 0.25, '"1,5",2\n3,"0,25"\n'),
        ("1,,2\n3,4,5\n", 6.0, "1,,2\n3,4,6\n"),
        ("  1 200\n 30 400\n", 5, "  1 200\n 30   5\n"),
        ("1, 2\n3, 4\n", 50, "1, 2\n3, 50\n"),
        ("[[true, true]]", False, "[[true, false]]"),
        ("TRUE,TRUE\n", False, "TRUE,FALSE\n"),
        ("Xo\nOo\n", "X", "Xo\nOx\n"),
        ("#,#\n#,#\n", ",", '#,#\n#,","\n'),
        ('["##", "##"]', '"', r'["##", "#\""]'),
    ],
)
def test_only_the_changed_cell_is_spelled_anew(source, value, expected):
    grid = parse(source.encode())
    cells = grid.cells.copy()
    cells[-1, -1] = value
    assert rewrite(grid, cells).decode() == expected


def test_a_mask_is_written_in_the_style_of_its_grid():
    mask = np.array([[1, 0], [0, 1]], np.uint8)
    assert rewrite(parse(b"xo\r\nox\r\n"), mask) == b"10\r\n01\r\n"
    assert rewrite(parse(b"1,0;2,5\n0,0;1,5\n"), mask) == b"1;0\n0;1\n"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("west,east\n1,2\n", "title"),
        ("aA\nAb\n", "one symbol"),
        ("aA\nAb\n", "--match-case"),
        ("Heights\n\n5,5\n5,5\n", "above line 3 .* --title-lines"),
        ("0,1,2\n5,5,5\n", "columns' numbers, give --title-lines 1"),
        ("Heights\n\n1 2 3\n5 5 5\n", "columns' numbers, give --title-lines 3"),
        ("3 2\n1 1\n1 0\n0 0\n", "size, give --title-lines 1"),
        ("3 3\n###\n#.#\n###\n", "size, give --title-lines 1"),
        (",a,b\n0,5,5\n1,5,5\n", "numbers the rows"),
        ("5|5\n5|1\n", "first line sep="),
        ("Input: [[1, 2]]\nOutput: [[3, 4]]\n", "line 1 is read, and the list on line 2"),
        ("top = [1, 2]\nend = [3, 4]\n", "line 1 is read, and the list on line 2"),
        ("1,250;2,500\n", "decimal marks"),
        ("1,2\n,\n3,4\n", "empty rows"),
        ("####\n#  #\n", "spaces"),
    ],
)
def test_what_is_assumed_is_said(source, message):
    with pytest.warns(Note, match=message):
        parse(source.encode())


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("out.txt", "The board\nxo\nox\n"),
        ("out.CSV", "X,O\nO,X\n"),
        ("out.tsv", "X\tO\nO\tX\n"),
        ("out.json", '[["X", "O"], ["O", "X"]]\n'),
    ],
)
def test_the_name_of_the_output_can_ask_for_another_style(tmp_path, name, expected):
    (tmp_path / "in.txt").write_text("The board\nxo\nox\n")
    text.write(text.read(tmp_path / "in.txt"), tmp_path / name)
    assert (tmp_path / name).read_text() == expected


@pytest.mark.parametrize("name", ["a.txt", "a.csv", "a.tsv", "a.json"])
@pytest.mark.parametrize("cells", [[[0.1, NAN], [1e-30, -3]], [[1.5], [34]], [[7, 80]]])
def test_an_array_from_elsewhere_reads_back(tmp_path, name, cells):
    text.write(Raster(np.array(cells)), tmp_path / name)
    np.testing.assert_array_equal(text.read(tmp_path / name).data, cells, strict=True)


def test_a_large_table(tmp_path):
    heights = np.random.default_rng(0).integers(-9999, 9999, (600, 600)) / 100
    np.savetxt(tmp_path / "in.csv", heights, "%.2f", ",")
    np.savetxt(tmp_path / "expected.csv", heights.clip(0), "%.2f", ",")
    raster = text.read(tmp_path / "in.csv")
    np.testing.assert_array_equal(raster.data, heights)
    text.write(dataclasses.replace(raster, data=raster.data.clip(0)), tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes() == (tmp_path / "expected.csv").read_bytes()
