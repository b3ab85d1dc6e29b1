"""Games played through the interface, with a clock that the test moves."""

import asyncio
import os
import select
import signal
import subprocess
import sys

import pytest

from floodplane._cli import main
from floodplane.mines import Game
from floodplane.mines._terminal import Minesweeper

FIELD = [[cell == "M" for cell in row] for row in ("EEEME", "EEEEE", "EEEEM")]


def play(script, new_game=lambda: Game.from_mines(FIELD), size=(80, 24)):
    async def run():
        app = Minesweeper(new_game, 2, clock=lambda: now[0])
        async with app.run_test(size=size) as pilot:
            await pilot.pause()
            await script(app, pilot, now)

    now = [100.0]
    asyncio.run(run())


def drawn(app):
    return [app.field.render_line(y).text[1::3] for y in range(app.field.size.height)]


def test_a_won_game_by_keyboard():
    async def script(app, pilot, now):
        assert app.status.content == "Mines 2   Time 0"
        await pilot.press("h", "left", "left", "space")
        assert drawn(app) == ["  1··", "  12·", "   1·"]
        now[0] += 7.5
        await pilot.press("l", "right", "l", "k", "f")
        assert app.status.content == "Mines 1   Time 7"
        await pilot.press("j", "down", "l", "f", "k", "h", "c")
        assert drawn(app) == ["  1F1", "  122", "   1F"]
        now[0] += 60
        await pilot.press("enter")
        assert app.status.content == "You won   Time 7.5   3BV 3"

    play(script)


def test_a_lost_game_by_mouse_and_a_restart():
    async def script(app, pilot, now):
        for row, column, button in [(0, 0, 1), (1, 4, 3), (2, 3, 2)]:
            await pilot.click(app.field, offset=(3 * column + 2, row), button=button)
        assert drawn(app) == ["  1*·", "  12F", "   1X"]
        assert app.status.content == "You lost   Time 0.0   3BV 3"
        await pilot.press("r")
        await pilot.click(offset=(0, 5))  # beside the board
        assert drawn(app) == ["·····"] * 3
        assert app.status.content == "Mines 2   Time 0"

    play(script)


def test_a_small_window_scrolls_to_the_cursor():
    async def script(app, pilot, now):
        await pilot.press(*"l" * 15, *"j" * 8)
        area = app.field.scrollable_content_region
        await pilot.click(offset=(area.right - 1, area.bottom - 1), button=3)
        assert app.game.view[-1][-1] == "F"
        await pilot.resize_terminal(2, 2)
        await pilot.press("f")
        assert app.game.view[-1][-1] == "E"

    play(script, lambda: Game(16, 30, 2), size=(25, 8))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "needs an interactive terminal"),
        ("--size 3x3 --mines 9", "give 0 to 8"),
        ("--size 0x3 --mines 0", "no cells"),
        ("--size 5000x3 --mines 1", "over the limit"),
        ("--size big --mines 1", "as in 12x20"),
        ("--size 3x3", "go together"),
        ("--level expert --mines 3", "either --level"),
    ],
)
def test_a_game_that_cannot_start(capsys, arguments, message):
    assert main(["play", *arguments.split()]) == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("key", [b"q", b"\x03", None], ids=["q", "ctrl-c", "SIGTERM"])
def test_a_real_terminal_is_restored(key):
    termios = pytest.importorskip("termios")
    ours, theirs = os.openpty()
    before = termios.tcgetattr(theirs)
    command = [sys.executable, "-m", "floodplane", "play", "--size", "4x4", "--mines", "0"]
    environment = os.environ | {"TERM": "xterm-256color"}
    game = subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=environment)

    def wait_for(text):
        seen = b""
        while text not in seen:
            assert select.select([ours], [], [], 60)[0], seen
            seen += os.read(ours, 1 << 16)

    try:
        wait_for(b"Mines 0")
        os.write(ours, b" ")
        wait_for(b"You won")
        if key:
            os.write(ours, key)
        else:
            game.terminate()
        wait_for(b"\x1b[?1049l")  # back to the normal screen
        assert game.wait(60) == (0 if key else 128 + signal.SIGTERM)
        assert termios.tcgetattr(theirs) == before
    finally:
        game.kill()
        os.close(ours)
        os.close(theirs)
