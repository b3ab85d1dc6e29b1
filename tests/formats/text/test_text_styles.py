"""Each way of writing a grid reads as the clean one does, and is written back the same way."""

import dataclasses
import json
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import floodplane as fp
from floodplane._io.formats.text.grid import parse
from floodplane._io.formats.text.writing import to_bytes
from floodplane._public.raster import unwrapped
from floodplane._raster.raster_data import RasterData
from floodplane.boards import capture, reveal

NAN = float("nan")


def rewrite(grid, cells):
    return to_bytes(np.array(cells), grid.suffix, grid)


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
    "full-width commas": lines("\uff0c"),
    "enumeration commas": lines("、"),
    "full-width semicolons": lines("\uff1b"),
    "full-width spaces": lines("\u3000"),
    "bars": lines("|"),
    "markdown": lambda rows: lines(" | ", row="| {} |")(rows).replace("\n", "\n|:--|--:|\n", 1),
    "named rows": lambda rows: lines(",")(
        [
            ["", *(f"V{i}" for i, _ in enumerate(rows[0]))],
            *([f"r{i}", *r] for i, r in enumerate(rows)),
        ]
    ),
    "full-width list": lambda rows: repr(rows).translate(str.maketrans("[],", "【】\uff0c")),
    "curly quotes": lines(",", "“{}”", "[{}]"),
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
    "size line": lambda rows: f"{len(rows)} {len(rows[0])}\n" + lines("")(rows),
    "no last line end": lambda rows: lines("")(rows).rstrip(),
    "list of strings": lambda rows: json.dumps(["".join(row) for row in rows]),
}
STYLES = SEPARATED | PACKED
FRAMES = [
    "{}",
    "Puzzle 7, née 6\n\n{}",
    "# made today\nBy: me\n{}",
    "```text\n{}\n```\n",
    "输入\uff1a\n{}\nsr = 0\uff0csc = 1\n",
    "Example 1:\nInput:\n{}\nclick = [0,0]\nOutput:\n[[1,2],[3,4]]\n",
]
ENCODINGS = [
    *(("\ufeff", f"utf-{name}") for name in ("8", "16-le", "16-be", "32-le", "32-be")),
    *(("", codec) for codec in ("utf-8", "gb18030")),
]


def pairs(dtype, elements):
    shapes = st.tuples(st.integers(2, 5), st.integers(2, 5))
    return shapes.flatmap(lambda shape: arrays(dtype, (2, *shape), elements=elements))


@pytest.mark.parametrize("style", STYLES)
@settings(max_examples=25, derandomize=True)
@given(
    data=st.data(),
    job=st.sampled_from([("XO", capture), ("EEEM", partial(reveal, cell=(0, 0)))]),
    frame=st.sampled_from(FRAMES),
    encoding=st.sampled_from(ENCODINGS),
    case=st.sampled_from([np.strings.upper, np.strings.lower]),
)
def test_any_style_gives_the_clean_boards_result_and_keeps_its_bytes(
    style, data, job, frame, encoding, case
):
    (symbols, solve), (mark, codec) = job, encoding
    board = data.draw(pairs("U1", st.sampled_from(symbols)))[0]
    before, after = (
        (mark + frame.format(STYLES[style](case(cells).tolist()))).encode(codec)
        for cells in (board, solve(board))
    )
    # Another encoding has to be named only if the grid itself is not ASCII.
    is_named = codec == "gb18030" and not STYLES[style](board.tolist()).isascii()
    alphabet = "XO" if symbols == "XO" else "EMBX12345678"
    grid = parse(before, alphabet=alphabet, encoding=codec if is_named else None)
    assert grid.cells.tolist() == board.tolist()
    assert rewrite(grid, solve(grid.cells)) == after


@pytest.mark.parametrize("style", STYLES)
@settings(max_examples=25, derandomize=True)
@given(grids=pairs("U1", st.sampled_from("XO#.a")), frame=st.sampled_from(FRAMES))
def test_any_symbols_keep_their_style(style, grids, frame):
    before, after = (frame.format(STYLES[style](cells.tolist())).encode() for cells in grids)
    grid = parse(before)
    assert grid.cells.tolist() == grids[0].tolist()
    assert rewrite(grid, grids[1]) == after


@pytest.mark.parametrize("style", [name for name in SEPARATED if "numpy" not in name])
@settings(max_examples=15, derandomize=True)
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
        ("| west | east |\n|---|---|\n| nan | 1 |\n", [[NAN, 1]]),
        ("| 0.5 | 0.5 |\n|:--|--:|\n| inf | 0.5 |\n", [[0.5, 0.5], [np.inf, 0.5]]),
        ("| inf | inf |\n|:--|--:|\n| inf | inf |\n", [[np.inf, np.inf], [np.inf, np.inf]]),
        ("| 1 | 0 |\n|---|---|\n", [[1, 0]]),
        ("My board\n\n| X | O |\n|:-:|:-:|\n", [["X", "O"]]),
        ("| height |\n|-------:|\n|     10 |\n|    2.5 |\n", [[10], [2.5]]),
        ("| 7 |\n|---|\n| 8 |\n", [[7], [8]]),
        ("|S  |\n|---|\n|  E|\n", [list("|S  |"), list("|---|"), list("|  E|")]),
        ("| #.# |\n|-----|\n", [list("| #.# |"), list("|-----|")]),
        ("1,,3\nNA,5,#N/A\n", [[1, NAN, 3], [NAN, 5, NAN]]),
        ("1\t\t3\n4\t5\t\n", [[1, NAN, 3], [4, 5, NAN]]),
        (",,\n1,,\n,,\n3,4,\n", [[1, NAN], [NAN, NAN], [3, 4]]),
        ("1,2\n,\n3,4\n", [[1, 2], [3, 4]]),
        ("1,2\n3,4\n\nSource: a survey\n", [[1, 2], [3, 4]]),
        ("1\uff0c2,3\n4,5\uff0c6\n", [[1, 2, 3], [4, 5, 6]]),
        ("1,2,3\n4,5,6\n", [[1, 2, 3], [4, 5, 6]]),
        ("1 2\n3 4\n", [[1, 2], [3, 4]]),
        ("2\n110\n011\n", [[1, 1, 0], [0, 1, 1]]),
        ("示例1\n110\n011\n", [[1, 1, 0], [0, 1, 1]]),
        ("110\n011\nOutput:\n220\n022\n", [[1, 1, 0], [0, 1, 1]]),
        ("Range: [0, 9]\n1,2\n3,4\n", [[1, 2], [3, 4]]),
        ("at = [0, 0], row = [1, 2, 3]", [[1, 2, 3]]),
        (",0,1\n0,5,6\n1,7,8\n", [[5, 6], [7, 8]]),
        ("\ta\tb\nx\t5\t6\ny\t7\t8\n", [[5, 6], [7, 8]]),
        ('"V1" "V2"\n"1" 5 6\n"2" 7 8\n', [[5, 6], [7, 8]]),
        ("   a  b\n0  5  6\n1  7  8\n", [[5, 6], [7, 8]]),
        ("| | a | b |\n|-|-|-|\n| x | 5 | 6 |\n| y | 7 | 8 |\n", [[5, 6], [7, 8]]),
        ("X|-\n-|-\n", [["X", "-"], ["-", "-"]]),
        ("X|O\n-+-\nO|X\n", [["X", "O"], ["O", "X"]]),
        ("1*1\n111\n", [list("1*1"), list("111")]),
        ("+-+-+\n|S|.|\n+-+-+\n", [list("+-+-+"), list("|S|.|"), list("+-+-+")]),
        ("   \n# #\n###\n", [list("   "), list("# #"), list("###")]),
        ("Sabq\nabcr\naccz\n", [list("Sabq"), list("abcr"), list("accz")]),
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


def test_a_table_may_have_a_spacer_row():
    assert parse(b"1,2\n1,2\n\n3,4\n3,4\n", ".csv").cells.shape == (4, 2)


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
        ("xo\noo\n", "Z", "xo\noZ\n"),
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
    ("puzzle", "seed", "value"),
    [
        ("image = [[1,1]], sr = 0, sc = 1, color = 2", (0, 1), "2"),
        ("image =\n[[1,1]]\nsr =\n0\nsc =\n1\ncolor =\n2\n", (0, 1), "2"),
        ('{"image": [[1,1]], "sr": 0, "sc": 1, "newColor": -2.5}', (0, 1), "-2.5"),
        ("11\n10\nsr=0,sc=1,color=1,new_color='#'\n", (0, 1), "#"),
        ('{"image": [[1,1]], "sr": "0", "sc": 1.0}', (0, 1), None),
        ("Click: (1, 0)\nEE\nEM\n", (1, 0), None),
        ("EE\nEM\nclick\uff1a【1\uff0c0】\n", (1, 0), None),
        ("[[1]], click = [0,0]\nOutput: [[2]]\nInput: [[3]], click = [1,1]", (0, 0), None),
        ("Given click = [r, c] and a color: any.\nboard = [[1]], click = [0,0]", (0, 0), None),
        ("[[1]], click = [0,0], click = [1,1]", None, None),
        ("[[1]], sr = 0.5, sc = 0", None, None),
        ("[[1]], sr = 0, color = red", None, None),
    ],
)
def test_a_puzzles_own_arguments(puzzle, seed, value):
    grid = parse(puzzle.encode())
    assert (grid.seed, grid.value) == (seed, value)


@pytest.mark.parametrize("encoding", ["gbk", "shift_jis", "big5", "euc_jp"])
@pytest.mark.parametrize("title", ["例\uff1a", "入力\uff1a", "表示 1", "問題の能力"])
def test_words_in_another_encoding_are_carried_through(title, encoding):
    before, after = (
        f"{title}\n{rows}\nclick\uff1a[0,1]\n".encode(encoding, "ignore")
        for rows in ("110\n001", "770\n001")
    )
    grid = parse(before)
    assert (grid.seed, rewrite(grid, [[7, 7, 0], [0, 0, 1]])) == ((0, 1), after)


def test_the_cases_of_a_letter():
    assert parse(b"aAb", match_case=True).cells.tolist() == [list("aAb")]
    grid = parse(b"aAb", match_case=False)
    assert (grid.cells.tolist(), grid.aliases) == ([list("AAb")], {"a": "A", "B": "b"})
    assert rewrite(parse(b"Xo\nOo\n", alphabet="XO"), [list("XO"), list("XX")]) == b"Xo\nXx\n"


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("out.txt", "The board\nxo\nox\n"),
        ("out.CSV", "x,o\no,x\n"),
        ("out.tsv", "x\to\no\tx\n"),
        ("out.json", '[["x", "o"], ["o", "x"]]\n'),
    ],
)
def test_the_name_of_the_output_can_ask_for_another_style(tmp_path, name, expected):
    (tmp_path / "in.txt").write_text("The board\nxo\nox\n")
    fp.open(tmp_path / "in.txt").save(tmp_path / name)
    assert (tmp_path / name).read_text() == expected


@pytest.mark.parametrize("name", ["a.txt", "a.csv", "a.tsv", "a.json"])
@pytest.mark.parametrize(
    "cells", [[[0.1, NAN], [1e-30, -3]], [[1.5], [34]], [[7, 80]], [[7], [80]]]
)
def test_an_array_from_elsewhere_reads_back(tmp_path, name, cells):
    fp.Raster(RasterData(np.array(cells))).save(tmp_path / name)
    np.testing.assert_array_equal(np.asarray(fp.open(tmp_path / name)), cells, strict=True)


def test_a_large_table(tmp_path):
    heights = np.random.default_rng(0).integers(-9999, 9999, (600, 600)) / 100
    np.savetxt(tmp_path / "in.csv", heights, "%.2f", ",")
    np.savetxt(tmp_path / "expected.csv", heights.clip(0), "%.2f", ",")
    raster = fp.open(tmp_path / "in.csv")
    np.testing.assert_array_equal(raster.values, heights)
    fp.Raster(dataclasses.replace(unwrapped(raster), data=heights.clip(0))).save(
        tmp_path / "out.csv"
    )
    assert (tmp_path / "out.csv").read_bytes() == (tmp_path / "expected.csv").read_bytes()
