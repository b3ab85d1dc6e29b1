"""Runs that are stopped or fail while they write Zarr leave things as they were, and say little."""

import os
import signal
import socket
from pathlib import Path

import numpy as np
import pytest
import zarr

from floodplane import _interruptions as interruptions
from floodplane._io.drafts import Drafts
from floodplane._io.formats.zarr import creating
from floodplane._raster.raster_data import RasterData

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")

CELLS = (np.random.default_rng(0).random((200, 200)) < 0.7).astype(np.uint8)
SMALL_BLOCKS = """
import floodplane._chunked.lazy as lazy, floodplane._io.formats.zarr.access as access
lazy.BLOCK_BYTES = access.BLOCK_BYTES = 0
"""
AS_IN_A_TERMINAL = """
import os, signal
signal.signal(signal.SIGHUP, signal.SIG_DFL)
signal.signal(signal.SIGINT, signal.default_int_handler)
"""


@pytest.fixture(autouse=True)
def stores(cli):
    np.save("in.npy", CELLS)
    levels = [{"path": "0"}, {"path": "1"}]
    attributes = {"multiscales": [{"axes": ["y", "x"], "datasets": levels}]}
    image = zarr.create_group("in.zarr", zarr_format=2, attributes=attributes)
    image.create_array("0", data=CELLS, chunks=(50, 50), compressors=None)
    image.create_array("1", data=CELLS[::2, ::2].copy(), chunks=(50, 50))
    zarr.consolidate_metadata("in.zarr")
    zarr.create_array("out.zarr", data=CELLS[:9])


def everything():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def signalling(name, function, call=0):
    """Code that has the process sent a real signal as a function returns."""
    return f"""{AS_IN_A_TERMINAL}{SMALL_BLOCKS}
import itertools, pathlib, socket, threading
calls, original = itertools.count(), {function}
def spy(*given, **named):
    result = original(*given, **named)
    if next(calls) == {call}:
        os.kill(os.getpid(), signal.{name})
    return result
{function} = spy
"""


@pytest.mark.parametrize(
    ("name", "files", "function", "call"),
    [
        ("SIGINT", "in.npy -o out.zarr", "pathlib.Path.write_bytes", 0),
        ("SIGTERM", "in.npy -o out.zarr", "threading.Thread.start", 0),
        ("SIGHUP", "in.npy -o out.zarr", "pathlib.Path.mkdir", 0),
        ("SIGINT", "in.zarr -o out.zarr", "pathlib.Path.write_bytes", 17),  # in the second level
        ("SIGTERM", "in.zarr -o out.zarr", "pathlib.Path.write_bytes", 3),
        ("SIGHUP", "in.zarr -o in.zarr/labels/a", "pathlib.Path.write_bytes", 3),
    ],
)
def test_a_signal_while_zarr_is_written(cli, name, files, function, call):
    before = everything()
    run = cli.process("holes", files, before=signalling(name, function, call))
    assert run.status == 128 + getattr(signal, name)
    assert run.err.strip() in ("", "floodplane: interrupted")
    assert everything() == before


def test_a_signal_waits_until_the_new_store_is_in_place(cli):
    stop = signalling("SIGTERM", "pathlib.Path.replace")
    run = cli.process("holes in.zarr -o in.zarr/labels/a", before=stop)
    assert (run.status, run.err) == (128 + signal.SIGTERM, "")
    assert zarr.open_consolidated("in.zarr")["labels"].attrs["labels"] == ["a"]
    assert not [*Path().rglob(".floodplane-*")]


def test_a_held_signal_arrives_when_it_is_let_through():
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with interruptions.held() as let_through:
            with interruptions.held():
                signal.raise_signal(signal.SIGINT)
            with pytest.raises(KeyboardInterrupt):
                let_through()
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, previous)


def test_another_programs_handler_is_left_alone():
    came = []
    previous = signal.signal(signal.SIGTERM, lambda number, _: came.append(number))
    try:
        with interruptions.held():
            signal.raise_signal(signal.SIGTERM)
            assert came == [signal.SIGTERM]
    finally:
        signal.signal(signal.SIGTERM, previous)


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_while_a_cluster_writes(cli, cluster, name):
    watch = f"""{AS_IN_A_TERMINAL}{SMALL_BLOCKS}
import pathlib, threading, time
from floodplane._cli.progress import Progress
Progress.is_shown = {name == "SIGINT"}
def watch():
    while not [*pathlib.Path().glob(".floodplane-*/*/0/*")]:
        time.sleep(0.002)
    os.kill(os.getpid(), signal.{name})
threading.Thread(target=watch, daemon=True).start()
"""
    before = everything()
    command = f"holes in.zarr -o out.zarr --scheduler {cluster.scheduler_address}"
    run = cli.process(command, before=watch)
    assert run.status == 128 + getattr(signal, name)
    assert run.err.strip() in ("", "floodplane: interrupted")
    assert everything() == before


def test_a_signal_while_a_scheduler_does_not_answer(cli):
    before = everything()
    with socket.create_server(("127.0.0.1", 0)) as silent:
        command = f"holes in.zarr -o out.zarr --scheduler 127.0.0.1:{silent.getsockname()[1]}"
        run = cli.process(command, before=signalling("SIGTERM", "socket.getaddrinfo"))
    assert (run.status, run.err) == (128 + signal.SIGTERM, "")
    assert everything() == before


def test_a_late_worker_does_not_bring_the_draft_back():
    before = everything()
    with (
        pytest.raises(KeyboardInterrupt),
        Drafts() as drafts,
        creating(RasterData(CELLS), drafts.add(Path("o.zarr"))) as target,
    ):
        raise KeyboardInterrupt
    with pytest.raises(FileNotFoundError):
        target.write((slice(0, 200),) * 2, CELLS)
    assert everything() == before


@pytest.mark.parametrize(
    "files",
    [
        "in.npy -o out.zarr",
        "in.zarr -o out.zarr",
        "in.zarr -o out.npy",
        "in.zarr -o out.zarr --scheduler {}",
    ],
)
def test_a_thread_that_cannot_start(cli, cluster, files):
    before = everything()
    refuse = (
        "import threading\n"
        'def start(_): raise RuntimeError("can\'t start new thread")\n'
        "threading.Thread.start = start"
    )
    run = cli.process("holes", files.format(cluster.scheduler_address), before=refuse)
    assert run.status == 2, run.err
    assert "no thread can be started" in run.err
    assert everything() == before


@pytest.mark.parametrize(
    ("files", "most_bytes"),
    [
        ("in.npy -o out.zarr", 100),
        ("in.zarr -o out.zarr", 1000),
        ("in.zarr -o in.zarr/labels/a", 3000),  # only the new consolidated metadata is larger
    ],
)
def test_a_disk_that_fills(cli, files, most_bytes):
    padding = 3000 - Path("in.zarr/.zmetadata").stat().st_size - 50
    zarr.open_array("in.zarr/1").attrs["padding"] = " " * padding
    zarr.consolidate_metadata("in.zarr")
    before = everything()
    limit = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({most_bytes},) * 2)"
    run = cli.process("holes --above 0", files, before=f"sys.dont_write_bytecode = True; {limit}")
    assert (run.status, run.err) == (2, f"floodplane: {files.split()[-1]}: file too large\n")
    assert everything() == before


@pytest.mark.parametrize("source", ["in.npy", "plain.zarr"])
@pytest.mark.parametrize("error", [MemoryError(), RuntimeError("Zstd: not enough memory")])
def test_a_codec_that_is_short_of_memory(cli, monkeypatch, source, error):
    def encode(*_):
        raise error

    zarr.create_array("plain.zarr", data=CELLS)
    before = everything()
    monkeypatch.setattr("numcodecs.zstd.Zstd.encode", encode)
    message = cli.refusal("holes -o out.zarr", source)
    assert message.startswith("floodplane: out.zarr: ")
    assert "not enough memory" in message
    assert everything() == before
