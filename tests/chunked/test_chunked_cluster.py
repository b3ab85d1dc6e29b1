"""On a real cluster of two worker processes."""

import os
import signal

import dask
import dask.array as da
import numpy as np
import pytest
import zarr
from distributed import Client
from scipy import ndimage

import floodplane as fp
from floodplane._cli.progress import Progress

CELLS = np.random.default_rng(0).random((30, 30, 30)) < 0.68
FILLED = ndimage.binary_fill_holes(CELLS)


@pytest.fixture
def client(cluster):
    with Client(cluster) as connected:
        connected.wait_for_workers(2)
        yield connected


def test_persisted_and_shuffled_inputs(client):
    lazy = da.from_array(CELLS, (10, 30, 30))
    for source in (lazy, (lazy | False).persist(), lazy.rechunk((30, 8, 15), method="p2p")):
        np.testing.assert_array_equal(fp.fill_holes(source).compute(), FILLED)


@pytest.mark.parametrize("fatal_read", [40, 125 + 40], ids=["first pass", "second pass"])
def test_a_worker_is_killed_midway(client, tmp_path, fatal_read):
    reads, killed = tmp_path / "reads", tmp_path / "killed"

    def read(block):
        with reads.open("ab") as log:
            log.write(b".")
        if reads.stat().st_size >= fatal_read:
            try:
                killed.touch(exist_ok=False)
            except FileExistsError:
                return block
            os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
        return block

    before = set(client.nthreads())
    lazy = da.from_array(CELLS, 6).map_blocks(read, meta=CELLS[:0])
    np.testing.assert_array_equal(fp.fill_holes(lazy).compute(), FILLED)
    assert killed.exists()
    assert len(before - set(client.nthreads())) == 1


def test_a_read_that_fails_is_retried(client, tmp_path):
    def read(block):
        try:
            (tmp_path / "failed").touch(exist_ok=False)
        except FileExistsError:
            return block
        raise OSError("the network is down")

    with dask.annotate(retries=1):
        lazy = da.from_array(CELLS, 15).map_blocks(read, meta=CELLS[:0])
    # Dask's own fusing of tasks drops all annotations.
    with dask.config.set({"optimization.fuse.active": False}):
        np.testing.assert_array_equal(fp.fill_holes(lazy).compute(), FILLED)
    assert (tmp_path / "failed").exists()


def test_the_command_line(cli, cluster, monkeypatch):
    monkeypatch.setattr("floodplane._chunked.lazy.BLOCK_BYTES", 0)
    monkeypatch.setattr(Progress, "is_shown", True)
    shares = []
    monkeypatch.setattr(Progress, "advance", lambda _, done, total: shares.append(done / total))
    zarr.create_array("in.zarr", data=CELLS, chunks=(10, 10, 10))
    on_cluster = f"--scheduler {cluster.scheduler_address}"
    assert cli.cells("holes in.zarr -o out.zarr", on_cluster) == (FILLED ^ CELLS).sum()
    np.testing.assert_array_equal(zarr.open_array("out.zarr"), FILLED)
    assert shares[-1] == 1

    zarr.create_array("ramp.zarr", data=np.arange(16).reshape(4, 4), chunks=(2, 2))
    assert "--labels" in cli.refusal("holes ramp.zarr -o no.zarr", on_cluster)
