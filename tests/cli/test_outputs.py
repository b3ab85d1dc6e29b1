"""A run writes all its outputs or none, and only where they harm nothing."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import zarr
from commands import make_link
from PIL import Image

from floodplane._io.registry import FORMATS

PIT = np.pad(np.uint8([[0]]), 1, constant_values=6)
SUFFIXES = sorted({form.suffixes[0] for form in FORMATS if not form.instead})
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")


def contents():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def refused(cli, *line):
    before = contents()
    message = cli.refusal(*line)
    assert contents() == before
    return message


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_failed_rename_undoes_the_others(cli, monkeypatch, suffix):
    np.save("in.npy", PIT)
    cli("fill in.npy --at 0,0 --value 7 -o", f"depth{suffix}")
    rename, renamed = Path.replace, []

    def failing(draft, target):
        renamed.append(target.name)
        if target.name == "in.npy":
            raise OSError(5, "Input/output error")
        return rename(draft, target)

    monkeypatch.setattr(Path, "replace", failing)
    line = f"depressions in.npy -o in.npy --depth depth{suffix} --table t.csv --preview p.png"
    assert "in.npy: input/output error" in refused(cli, line)
    assert {"p.png", "t.csv", f"depth{suffix}"} < set(renamed)
    assert renamed[-1] == "in.npy"


@posix
def test_a_signal_waits_for_the_last_rename(cli):
    np.save("in.npy", PIT)
    stop = (
        "import pathlib, signal; rename = pathlib.Path.replace\n"
        "pathlib.Path.replace = lambda *a: signal.raise_signal(signal.SIGTERM) or rename(*a)"
    )
    run = cli.process("depressions in.npy -o in.npy --depth d.npy --table t.csv", before=stop)
    assert (run.status, sorted(map(str, contents()))) == (143, ["d.npy", "in.npy", "t.csv"])
    assert np.load("in.npy").min() == 6


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("-o o.npy --depth o.npy", "another output"),
        ("-o o.npy --depth link.npy", "overwrite the input"),
        ("-o o.zarr --table o.zarr/t.csv", "o.zarr"),
        ("-o old.zarr --depth old.zarr/depth", "old.zarr"),
        ("--outlets mask.png --preview mask.png", "made from mask.png"),
        ("--outlets old.zarr -o old.zarr", "made from old.zarr"),
        ("--outlets old.zarr --table old.zarr/t.csv", "made from old.zarr"),
    ],
)
def test_outputs_are_apart_from_each_other_and_the_inputs(cli, flags, cause):
    np.save("in.npy", PIT)
    if "link.npy" in flags:
        make_link("link.npy", "in.npy")
    Image.fromarray(PIT).save("mask.png")
    zarr.create_array("old.zarr", data=PIT)
    assert cause in refused(cli, "depressions in.npy", flags)


def test_a_layer_may_be_painted_in_place_but_not_its_drawing(cli):
    for name in ("ink.png", "flat.png"):
        Image.fromarray(PIT).save(name)
    line = "fill ink.png --onto flat.png --at 1,1 --value 9 -o"
    assert "made from ink.png" in refused(cli, line, "ink.png")
    cli(line, "flat.png")
    assert Image.open("flat.png").getpixel((1, 1)) == 9


@pytest.mark.parametrize(
    "line",
    [
        "label a.png b.png",
        "holes a.png b.png --above 3",
        "fill a.jpg --at 0,0 --value 1",
        "fill a.png b.png --at 0,0 --value 1 --seeds b.png",
    ],
)
def test_a_batch_replaces_a_neighbour_only_by_its_own_edit(cli, line):
    for name in ("a.png", "b.png", "a.jpg"):
        Image.fromarray(PIT).save(name)
    refused(cli, line, "--output-dir .")
    cli(line, "--output-dir out")
    cli(line, "--output-dir out")


def is_running(process):
    status = Path(f"/proc/{process}/stat")
    return status.exists() and status.read_text().rpartition(")")[2].split()[0] != "Z"


@pytest.mark.skipif(sys.platform != "linux", reason="reads the processes from /proc")
def test_the_workers_of_a_killed_batch_end(cli):
    names = [f"{number}.npy" for number in range(40)]
    for name in names:
        np.save(name, PIT)
    code = (
        "import multiprocessing, os, sys, time\n"
        "from floodplane._cli import main\n"
        "multiprocessing.set_start_method('fork')\n"
        "os.fsync = lambda _: os.write(sys.stdout.fileno(), b'%d\\n' % os.getpid())"
        " and time.sleep(0.2)\n"
        "main()"
    )
    line = [sys.executable, "-c", code, "holes", *names, "--output-dir", "out", "--workers", "2"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as batch:
        workers = set()
        while len(workers) < 2:
            workers.add(int(batch.stdout.readline()))
        batch.send_signal(signal.SIGKILL)
        for _ in range(600):
            if not any(map(is_running, workers)):
                break
            time.sleep(0.1)
        assert not any(map(is_running, workers))
    assert not list(Path("out").glob(".*"))


def test_on_windows_only_the_inputs_are_patterns(cli, monkeypatch):
    for name in ("a.txt", "b.txt"):
        Path(name).write_text("..\n.#\n")
    monkeypatch.setattr("floodplane._cli.command.sys", SimpleNamespace(platform="win32"))
    cli("fill *.txt --at 0,0 --value * --output-dir out")
    assert [path.read_text() for path in sorted(Path("out").iterdir())] == ["**\n*#\n"] * 2


@posix
@pytest.mark.parametrize(("platform", "is_private"), [("linux", True), ("win32", False)])
def test_a_draft_is_private_unless_its_file_would_stay_so(cli, monkeypatch, platform, is_private):
    np.save("in.npy", PIT)
    modes = []
    monkeypatch.setattr("floodplane._io.spares.sys", SimpleNamespace(platform=platform))
    monkeypatch.setattr(
        os, "fsync", lambda _: modes.extend(p.stat().st_mode for p in Path().glob(".fl*"))
    )
    cli("holes in.npy -o out.npy")
    Path("plain").mkdir()
    assert modes == [0o40700 if is_private else Path("plain").stat().st_mode]
