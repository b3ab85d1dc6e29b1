"""In every format, a write that fails part of the way leaves the old file and says so."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from maps import TILES, save

from floodplane._io.registry import FORMATS

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits and fork")

WRITABLE = {
    form.name: form for form in FORMATS if not (form.lossy or form.read_only or form.folder_marks)
}
NOISE = np.random.default_rng(0).integers(200, size=(600, 600), dtype=np.uint8)
ODD = "+proj=healpix +ellps=WGS84"


def with_mask_and_overviews(file):
    file.write_mask(NOISE != 7)
    file.build_overviews([2, 4])


MAPS = {
    "GeoTIFF": {"compress": "deflate"},
    "GeoTIFF with all its parts": {"then": with_mask_and_overviews, "crs": ODD, **TILES},
    "GeoTIFF for the cloud": {"driver": "COG", "blocksize": 128},
    "GeoTIFF in blocks": {"compress": "deflate", **TILES},
}

# Runs the command under each limit in a fork, which starts with all the libraries loaded.
TRIALS = """
import json, os, resource, sys, traceback
from pathlib import Path
import rasterio, PIL.Image, tifffile
from floodplane._cli import main, runner
from floodplane._io import files, registry

name, lack, kind = sys.argv[1:]
registry.format_of(Path(name)).load()
if "blocks" in kind:
    from floodplane._cli import streaming
    runner.LARGEST_LOADED, streaming.BLOCK_BYTES = 0, 1 << 18

def contents():
    return {path: path.is_file() and path.read_bytes() for path in Path().iterdir()}

def limit(room):
    if lack == "disk":
        return resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
    used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + room, used + room))

def run(room, moment):
    said, says = os.pipe()
    if not os.fork():
        os.dup2(says, 2)
        step = getattr(files, moment)
        setattr(files, moment, lambda *a, **k: (limit(room), step(*a, **k))[1])
        try:
            os._exit(main(["fill", name, "-o", name, "--at", "0,0", "--value", "255"]))
        except BaseException:
            traceback.print_exc()
            os._exit(1)
    os.close(says)
    with open(said) as lines:
        text = lines.read()
    status, after = os.waitstatus_to_exitcode(os.wait()[1]), contents()
    for path in old:
        path.write_bytes(old[path])
    return status, text, after

old = contents()
right = run(1 << 40, "read")[2]
size, writing = len(right[Path(name)]), "creating" if "blocks" in kind else "write"
if lack == "disk":
    limits = [(room, writing) for room in (0, 300, size // 2, size * 7 // 8, size - 9)]
else:
    limits = [(0, "read"), *((room << 10, writing) for room in (0, 400, 1200, 4000, 12000, 100000))]
trials = [run(*each) for each in limits]
print(json.dumps([(s, text, after == old, after == right) for s, text, after in trials]))
"""


@pytest.mark.parametrize("lack", ["disk", "memory"])
@pytest.mark.parametrize("kind", WRITABLE | MAPS)
def test_a_failed_write_leaves_the_old_file(cli, kind, lack):
    name = "a" + (".tif" if kind in MAPS else WRITABLE[kind].suffixes[0])
    if kind in MAPS:
        save(name, NOISE, **MAPS[kind])
    else:
        np.save("noise.npy", NOISE)
        cli("fill noise.npy --at 0,0 --value 201 -o", name)
        Path("noise.npy").unlink()
    command = [sys.executable, "-B", "-c", TRIALS, name, lack, kind]
    trials = json.loads(subprocess.check_output(command, timeout=120))
    for status, said, is_old, is_right in trials:
        assert (status, is_old) == (2, True) or (status, is_right) == (0, True), said
        assert said.count("\n") == 1, said
    statuses = [trial[0] for trial in trials]
    assert 2 in statuses if lack == "memory" else set(statuses) == {2}
