import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from floodplane._cli import main

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(command, board=None):
        if board is not None:
            Path(command.split()[1]).write_bytes(board.encode())
        status = main([word.replace("examples", str(EXAMPLES)) for word in command.split()])
        return status, *capsys.readouterr()

    return run


@pytest.mark.parametrize(
    ("command", "board", "expected"),
    [
        ("capture b.txt", "XXXX\nXOOX\nXXOX\nXOXX\n", "XXXX\nXXXX\nXXXX\nXOXX\n"),
        ("capture b.py", "b = ['xxx', 'xox', 'xxx']", "b = ['xxx', 'xxx', 'xxx']"),
        ("capture b.txt", "XOX", "XOX"),
        ("reveal b.txt --at 3,0", "EEEEE\nEEMEE\nEEEEE\nEEEEE\n", "B1E1B\nB1M1B\nB111B\nBBBBB\n"),
        ("reveal b.csv --at 0,0 --at 0,-1", "Game 1\r\ne;e;m\r\n", "Game 1\r\nb;1;x\r\n"),
        ("reveal b.txt --at 0,0", "11\n11\n", "11\n11\n"),
        ("fill b.txt --at 0,0 --value X", "o o x\nx o x\n", "X X x\nx X x\n"),
        ("fill b.txt --at 1,1 --value 2", "111\n110\n101\n", "222\n220\n201\n"),
        ("fill b.csv --at 0,0 --value 0.5", "1;1\n2,5;1\n", "0,5;0,5\n2,5;0,5\n"),
        ("holes b.txt --background o", "XXX\nXOX\nXXX\n", "XXX\nXXX\nXXX\n"),
        ("flood b.txt --at 0,0 --match-case", "Ee\nEE\n", "10\n11\n"),
        ("fill b.txt --at 0,0 --value o --match-case", "XX\nxX\n", "oo\nxo\n"),
        ("fill b.csv --at 0,0 --value 9 --title-lines 1", "0,1\n0,2\n", "0,1\n9,2\n"),
        ("reveal b.txt --at 0,0", "b = ['EM'], click = [0,0]", "b = ['1M'], click = [0,0]"),
        ("reveal b.txt", "b = ['EM'], click = [0,0]", "b = ['1M'], click = [0,0]"),
        ("reveal b.txt --at 0,1", "b = ['EM'], click = [0,0]", "b = ['EX'], click = [0,0]"),
        ("fill b.txt", "10\nsr = 0, sc = 1, color = 2", "12\nsr = 0, sc = 1, color = 2"),
        ("fill b.txt --value 5", "10\nsr = 0, sc = 1, color = 2", "15\nsr = 0, sc = 1, color = 2"),
        ("fill b.txt --at 0,0 --value c --ignore-case", "aAb\n", "ccb\n"),
        ("flood b.txt --at 0,0 --boundary b --ignore-case", "abB\n", "100\n"),
        ("label b.txt --background none", "QQR\nSQR\n", "112\n312\n"),
        ("depressions b.csv", "sep=|\n5|5|5\n5|1|5\n5|5|5\n", "sep=|\n" + "5|5|5\n" * 3),
        ("flood b.txt --at 0,0", "aab\nbab\n", "110\n010\n"),
    ],
)
def test_the_result_is_printed_in_the_boards_style(run, command, board, expected):
    assert run(command, board)[:2] == (0, expected)


@pytest.mark.parametrize(
    ("command", "cells"),
    [
        ("capture examples/board.txt", 6),
        ("reveal examples/mines.txt --at 5,0", 37),
        ("reveal examples/reveal-puzzle.txt", 17),
        ("fill examples/fill-puzzle.txt", 7),
        ("depressions examples/heights.csv", 4),
    ],
)
def test_the_shipped_examples(run, command, cells):
    assert json.loads(run(f"{command} --json")[1])["cells"] == cells


def test_a_pasted_puzzle_gets_one_line_of_report(run):
    puzzle = (
        "Example\nInput: image = [[1,1],[1,0]], sr = 0, sc = 0, color = 7\nOutput: [[7,7],[7,0]]"
    )
    assert run("fill b.txt", puzzle)[2] == "filled 3 cells\n"
    assert run("fill examples/fill-puzzle.txt")[2] == "filled 7 cells\n"
    assert run("reveal examples/reveal-puzzle.txt")[2] == "opened 17 cells\n"


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full and a POSIX shell")
@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('ulimit -f 1; "$@" big.txt >out.txt', "standard output: file too large"),
        ('"$@" small.txt >/dev/full', "standard output: no space left on device"),
        ('"$@" small.txt --json >/dev/full', "standard output: no space left on device"),
        ('"$@" small.txt >&-', "standard output: it is closed"),
        ('"$@" - <&-', "standard input: it is closed"),
    ],
)
def test_a_full_or_closed_stream_is_a_failure(tmp_path, unbuffered, line, message):
    (tmp_path / "small.txt").write_text("XO\n")
    (tmp_path / "big.txt").write_text("XO\n" * 10_000)
    done = subprocess.run(
        ["sh", "-c", line, "sh", sys.executable, "-m", "floodplane", "capture"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONUNBUFFERED": unbuffered},
        capture_output=True,
        text=True,
        check=False,
    )
    assert (done.returncode, done.stderr) == (2, f"floodplane: {message}\n")


def test_a_board_may_be_its_own_output(run):
    assert run("capture b.txt -o b.txt", "XXX\nXOX\nXXX") == (
        0,
        "",
        "captured 1 cell; wrote b.txt\n",
    )
    assert Path("b.txt").read_text() == "XXX\nXXX\nXXX"


def test_a_board_in_an_npy_file(run):
    np.save("b.npy", np.array([list("EEM")], "S1"))
    assert run("reveal b.npy --at 0,0")[:2] == (0, "B1M\n")


@pytest.mark.parametrize(
    ("command", "board", "message"),
    [
        ("capture b.txt", None, "b.txt: no such file"),
        ("capture b.txt -o b.txt", "XX\nX0\n", "b.txt: line 2, column 2: '0' is not one of X, O"),
        ("capture b.txt", '[[["X"]]]', "3-D"),
        ("capture b.txt -o b.png", "XO\n", "PNG holds numbers"),
        ("reveal b.txt --at 2,0", "EE\nEE\n", "b.txt: cell (2, 0) is outside the 2x2 board"),
        ("reveal b.txt", "EE\nEE\n", "give one, as in --at"),
        ("fill b.txt --at 0,0", "EE\nEE\n", "give --value"),
        ("fill b.txt --at 0,0 --value c", "aA\n", "--match-case or --ignore-case"),
        ("fill b.txt --at 0,0 --value 7", "0,1,2\n5,5,5\n", "--title-lines 1 or --title-lines 0"),
        ("label b.txt", "QQR\nSQR\n", "--background none"),
        ("reveal b.txt --at 1", "EE\nEE\n", "a row and a column"),
    ],
)
def test_bad_input_gets_one_message(run, command, board, message):
    status, out, err = run(command, board)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err
    assert [path.read_text() for path in Path().iterdir()] == [board] * bool(board)


def test_a_piped_board_keeps_its_encoding_and_loads_no_heavy_library():
    script = (
        "import sys; from floodplane._cli import main; main(['capture', '-']);"
        "assert not {'PIL', 'tifffile', 'textual', 'rich', 'scipy', 'numpy.ma'} & set(sys.modules)"
    )
    board = "xxx\r\nxox\r\nxxx\r\n"
    done = subprocess.run(
        [sys.executable, "-c", script],
        input=board.encode("utf-16"),
        capture_output=True,
        check=True,
    )
    assert done.stdout == board.replace("o", "x").encode("utf-16")
