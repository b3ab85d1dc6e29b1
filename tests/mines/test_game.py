import doctest

import numpy as np
import pytest
from boards import reference
from hypothesis import given
from hypothesis import strategies as st

from floodplane import mines
from floodplane.mines import Game

pytestmark = pytest.mark.filterwarnings("error")


def game_of(*rows):
    return Game.from_mines([[cell == "M" for cell in row] for row in rows])


@st.composite
def fields(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    mask = rng.random(rng.integers(1, 13, 2)) < rng.choice([0.03, 0.12, 0.3])
    mask.flat[rng.integers(mask.size)] = False
    return np.where(mask, "M", "E").tolist()


def test_the_examples():
    assert doctest.testmod(mines) == (0, 8)


@given(fields())
def test_3bv_agrees_with_the_reference(board):
    assert game_of(*board).bbbv == reference.least_clicks(board)


@given(fields(), st.randoms(use_true_random=False))
def test_whole_games_agree_with_the_reference(board, random):
    game = game_of(*board)
    cells = reference.cells(board)
    flags = set(random.sample(cells, len(cells) // 10))
    for cell in flags:
        game.flag(cell)
    for cell in random.sample(cells, min(len(cells), 12)):
        game.reveal(cell)
        board = reference.reveal(board, cell, flags)
        symbols = {symbol for row in board for symbol in row}
        state = "lost" if "X" in symbols else "playing" if "E" in symbols else "won"
        view = np.array(board)
        view[view == "M"] = "E" if state == "playing" else "M"
        for flag in flags:
            view[flag] = "F"
        assert (game.state, game.view) == (state, ["".join(row) for row in view])
        if state != "playing":
            break


@given(st.integers(1, 6), st.integers(1, 6), st.data())
def test_mines_keep_as_far_from_the_first_click_as_they_can(rows, columns, data):
    count = data.draw(st.integers(0, rows * columns - 1))
    game = Game(rows, columns, count, rng=data.draw(st.integers(0, 99)))
    cells = reference.cells(game.view)
    row, column = first = data.draw(st.sampled_from(cells))
    room = len(cells) - 1 - len(reference.around(game.view, first))
    assert game.bbbv is None
    game.reveal(first)
    assert game.view[row][column] == "B12345678"[max(count - room, 0)]
    for cell in cells:
        game.reveal(cell)
    assert sum(symbol in "MX" for symbol in "".join(game.view)) == count


def test_a_seed_gives_the_same_board():
    games = [Game(16, 30, 99, rng=rng) for rng in (5, np.random.default_rng(5), 6)]
    for game in games:
        game.reveal((8, 8))
    assert games[0].view == games[1].view != games[2].view


def test_a_flag_is_a_toggle_and_stops_the_cascade():
    game = game_of("EEEEM")
    game.flag((0, 2))
    game.reveal((0, 2))
    game.reveal((0, 0))
    game.flag((0, 0))
    assert game.view == ["BBFEE"]
    game.flag((0, 2))
    game.reveal((0, 2))
    assert (game.state, game.view) == ("won", ["BBB1M"])


@pytest.mark.parametrize(
    ("flags", "state", "view"),
    [
        ([], "playing", ["EEE", "E1E", "EEE"]),
        ([(0, 0), (0, 1)], "playing", ["FFE", "E1E", "EEE"]),
        ([(0, 0)], "won", ["F1B", "11B", "BBB"]),
        ([(0, 1)], "lost", ["XFB", "11B", "BBB"]),
    ],
)
def test_chording(flags, state, view):
    game = game_of("MEE", "EEE", "EEE")
    game.chord((2, 2))
    game.reveal((1, 1))
    for cell in flags:
        game.flag(cell)
    game.chord((1, 1))
    assert (game.state, game.view) == (state, view)


def test_nothing_changes_once_the_game_is_over():
    game = game_of("MEEM")
    game.reveal((0, 0))
    for move in (game.reveal, game.flag, game.chord):
        move((0, 1))
    assert (game.state, game.view) == ("lost", ["XEEM"])


@pytest.mark.parametrize(
    ("start", "error", "message"),
    [
        (lambda: Game(0, 5, 0), ValueError, "no cells"),
        (lambda: Game(-2, -2, 1), ValueError, "no cells"),
        (lambda: Game(3, 3, 9), ValueError, "give 0 to 8"),
        (lambda: Game(3, 3, -1), ValueError, "give 0 to 8"),
        (lambda: Game(10**6, 10**6, 1), ValueError, "over the limit"),
        (lambda: Game(3, 3, 1.5), TypeError, "mines must be an integer"),
        (lambda: Game.from_mines([[True]]), ValueError, "one cell must be free"),
        (lambda: Game.from_mines([0, 1]), ValueError, "rows and columns"),
        (lambda: Game.from_mines([["M", "E"]]), ValueError, "True and False"),
        (lambda: Game(3, 3, 1).flag((3, 0)), IndexError, "outside the 3x3 board"),
    ],
)
def test_the_impossible_is_refused(start, error, message):
    with pytest.raises(error, match=message):
        start()
