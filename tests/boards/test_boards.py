import copy
import doctest

import numpy as np
import pytest
from boards import reference
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from floodplane import boards
from floodplane.boards import capture, recolor, reveal

pytestmark = pytest.mark.filterwarnings("error")

KINDS = {
    "lists": lambda rows: [list(row) for row in rows],
    "strings": lambda rows: ["".join(row) for row in rows],
    "U1": lambda rows: np.array(rows, "U1"),
    "S1": lambda rows: np.array(rows, "S1"),
    "big-endian columns": lambda rows: np.array(rows, ">U1", order="F"),
    "objects": lambda rows: np.array(rows, object),
}


@st.composite
def clicks(draw, symbols):
    shape = draw(array_shapes(min_dims=2, max_dims=2, max_side=9))
    rows = draw(arrays("U1", shape, elements=st.sampled_from(symbols))).tolist()
    return rows, draw(st.sampled_from(reference.cells(rows)))


def assert_same(board, expected):
    assert type(board) is type(expected)
    if isinstance(board, np.ndarray):
        np.testing.assert_array_equal(board, expected, strict=True)
    else:
        assert board == expected


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
@pytest.mark.parametrize(
    ("job", "symbols", "arguments"),
    [
        ("capture", "XXO", lambda cell: ()),
        ("recolor", "ab#", lambda cell: (cell, "#")),
        ("reveal", "EEEEEEEEEEMBX1", lambda cell: (cell,)),
    ],
    ids=["capture", "recolor", "reveal"],
)
@given(data=st.data())
def test_random_boards_agree_with_the_reference(kind, job, symbols, arguments, data):
    rows, cell = data.draw(clicks(symbols))
    expected = kind(getattr(reference, job)(rows, *arguments(cell)))
    board = kind(rows)
    assert_same(getattr(boards, job)(board, *arguments(cell)), expected)
    assert_same(board, kind(rows))
    assert getattr(boards, job)(board, *arguments(cell), in_place=True) is board
    assert_same(board, expected)


def test_the_worked_examples():
    assert doctest.testmod(boards) == (0, 7)


def test_a_large_board_of_o():
    assert capture(["O" * 2000] * 2000) == ["O" * 2000] * 2000
    walled = ["X" * 2000, *["X" + "O" * 1998 + "X"] * 1998, "X" * 2000]
    assert capture(KINDS["lists"](walled)) == [["X"] * 2000] * 2000


def test_a_large_board_of_e():
    assert reveal(KINDS["lists"](["E" * 2000] * 2000), (777, 5)) == [["B"] * 2000] * 2000


def test_a_large_spiral():
    size = 4096
    index = np.arange(size, dtype=np.int16)
    depth = np.minimum(index, index[::-1])
    corridor = np.minimum.outer(depth, depth) % 2 == 1
    # Cut each ring below its corner, and lead its end into the next ring.
    rings = np.arange(1, size // 2 - 2, 2)
    corridor[rings + 1, rings] = False
    corridor[rings + 2, rings + 1] = True
    board = np.where(corridor, b"O", b"X")
    assert (capture(board) == b"X").all()
    assert np.array_equal(recolor(board, (1, 1), "#") == b"#", corridor)
    board[0, 1] = b"O"
    assert np.array_equal(capture(board), board)
    board[1001, 2000] = b"X"  # only what lies before this plug is still joined to the border
    result = capture(board)
    assert (result[1001, 1999], result[1001, 2001]) == (b"O", b"X")
    assert (result[1002:-1001, 1001:-1001] == b"X").all()
    assert np.array_equal(result[:1001], board[:1001])


@pytest.mark.parametrize(
    "board", [[], [[]], ["", ""], np.array([]), np.empty((0, 3), "U1"), np.empty((3, 0), "S1")]
)
def test_an_empty_board_comes_back_empty(board):
    assert_same(capture(board), board)


def test_the_result_shares_no_row_with_the_input():
    board = [["X"], ["O"]]
    assert all(new is not old for new, old in zip(capture(board), board, strict=True))


def test_in_place_edits_the_rows_themselves():
    board = KINDS["lists"](["XXX", "XOX", "XXX"])
    middle = board[1]
    capture(board, in_place=True)
    assert middle == ["X", "X", "X"]


def test_one_list_may_stand_for_several_rows():
    row = [0, 0]
    assert recolor([row, [1, 1], row], (2, 0), 7, in_place=True) == [[0, 0], [1, 1], [7, 7]]
    assert recolor([row, [1, 1], row], (0, 0), 7, in_place=True) == [[7, 7], [1, 1], [0, 0]]


def test_tuples_come_back_as_tuples():
    assert recolor(((1, 1), (0, 1)), (-1, -1), 2) == ((2, 2), (0, 2))


@pytest.mark.parametrize(
    ("old", "other", "color"),
    [
        ("red", "r", "green"),
        (None, 0, "x"),
        (1, "1", 2.5),
        (2**70, 2**70 + 1, -1),
        ((0, 0, 0), (0, 0, 1), (255, 0, 0)),
        ([0], [1], [2, 3]),
        (float("nan"), 0.0, 1.0),
        ("\0", " ", "💣"),
    ],
)
def test_recolor_takes_any_symbols(old, other, color):
    board = [[old, copy.copy(old)], [other, old]]
    assert recolor(board, (0, 0), color) == [[color, color], [other, color]]


def test_recolor_keeps_an_arrays_dtype():
    assert_same(recolor(np.eye(2, dtype="i1"), (0, 1), -5), np.array([[1, -5], [0, 1]], "i1"))
    assert_same(recolor(np.array([["sea", "s"]]), (0, 1), "ice"), np.array([["sea", "ice"]]))


@pytest.mark.parametrize(
    ("board", "color"),
    [
        *((["ab"], color) for color in ("red", "", 2, None)),
        *((np.array([["a", "b"]]), color) for color in ("red", "", "\0", 2, b"a")),
        *((np.array([[b"a", b"b"]]), color) for color in (b"red", "é", 2)),
        *((np.zeros((1, 2), np.uint8), color) for color in (300, -1, 2.5)),
    ],
)
def test_a_color_that_does_not_fit_is_refused(board, color):
    before = copy.deepcopy(board)
    with pytest.raises(ValueError, match="does not fit"):
        recolor(board, (0, 0), color, in_place=True)
    assert_same(board, before)


@pytest.mark.parametrize(
    ("board", "error", "message"),
    [
        (["XX", "XX", "X"], ValueError, "row 2, column 1"),
        (["XX", "Xo"], ValueError, "row 1, column 1: 'o'"),
        ([["X", "XX", ""]], ValueError, "row 0, column 1: 'XX'"),
        ([["X", ["X"]]], ValueError, "row 0, column 1"),
        (np.array([["X", "\u0158"]]), ValueError, "row 0, column 1"),
        (np.array([[88, 88]]), ValueError, "row 0, column 0: 88"),
        (np.array(["XX", "XX"]), ValueError, "1-D"),
        ("XX\nXX", TypeError, "split it into rows"),
        ([1, 2], TypeError, "row 0 is int"),
    ],
)
def test_a_bad_board_is_refused(board, error, message):
    with pytest.raises(error, match=message):
        capture(board)
    with pytest.raises(error, match=message):
        reveal(board, (0, 0))


@pytest.mark.parametrize(
    ("cell", "error"),
    [((2, 0), IndexError), ((0, -3), IndexError), ((0,), TypeError), ((0.0, 1), TypeError)],
)
def test_a_bad_cell_is_refused(cell, error):
    with pytest.raises(error, match="cell"):
        reveal(["EE", "EE"], cell)
    with pytest.raises(error, match="cell"):
        recolor(np.zeros((2, 2)), cell, 1)


def test_rows_of_several_kinds_keep_them():
    board = ["ab", ["a", "a"], ("b", "a")]
    assert recolor(board, (0, 0), "c") == ["cb", ["c", "c"], ("b", "c")]


def test_a_cell_that_cannot_be_compared_leaves_the_board_as_it_was():
    board = [[0, 0, np.zeros(2)]]
    with pytest.raises(ValueError, match="ambiguous"):
        recolor(board, (0, 0), 1, in_place=True)
    assert board[0][:2] == [0, 0]


def test_recoloring_in_the_same_color_ends():
    assert recolor([[1, 1], [1, 0]], (0, 0), 1.0) == [[1.0, 1.0], [1.0, 0]]
