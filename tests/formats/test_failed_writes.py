"""In every format, a write that fails part of the way leaves the old file and says so."""

import sys
from pathlib import Path

import numpy as np
import pytest
from maps import TILES, save

from floodplane._io.registry import FORMATS

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits")

WRITABLE = {form.name: form for form in FORMATS if not (form.instead or form.folder_marks)}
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

SMALL_BLOCKS = """
from floodplane._chunked import lazy
from floodplane._io import opening
opening.LARGEST_LOADED, lazy.BLOCK_BYTES = 0, 1 << 18
"""

# The limit starts with the write, when the libraries are loaded and the work is done.
SHORTAGE = """
import resource, signal
from floodplane._io import saving

def write_short(*args, write=saving.write, **options):
    with open("/proc/self/statm") as pages:
        used = int(pages.read().split()[0]) * resource.getpagesize()
    most = {room} + (used if "{limit}" == "RLIMIT_AS" else 0)
    resource.setrlimit(resource.{limit}, (most, most))
    return write(*args, **options)

saving.write = write_short
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
signal.alarm(30)
"""


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize("limit", ["RLIMIT_FSIZE", "RLIMIT_AS"], ids=["disk", "memory"])
@pytest.mark.parametrize("kind", WRITABLE | MAPS)
def test_a_failed_write_leaves_the_old_file(cli, kind, limit):
    name = "a" + (".tif" if kind in MAPS else WRITABLE[kind].suffixes[0])
    if kind in MAPS:
        save(name, NOISE, **MAPS[kind])
    else:
        np.save("noise.npy", NOISE)
        cli("fill noise.npy --at 0,0 --value 201 -o", name)
        Path("noise.npy").unlink()
    setup = SMALL_BLOCKS * ("blocks" in kind)
    old = contents()

    def fill_in_place(before):
        run = cli.process(f"fill {name} -o {name} --at 0,0 --value 255", before=before)
        left = contents()
        for path, data in old.items():
            path.write_bytes(data)
        return run, left

    _, right = fill_in_place(setup)
    size = len(right[Path(name)])
    for room in (size // 2, size - 9) if limit == "RLIMIT_FSIZE" else (1 << 18, 1 << 22):
        run, left = fill_in_place(setup + SHORTAGE.format(limit=limit, room=room))
        fitted = limit == "RLIMIT_AS" and run.status == 0
        assert (run.status, left) == ((0, right) if fitted else (2, old)), run.err
        assert run.err.count("\n") == 1, run.err


NO_MORE_IMPORTS = """
import sys
from floodplane._io import saving

class Short:
    def find_spec(*_):
        raise MemoryError

def write_and_run_out(*args, write=saving.write):
    write(*args)
    sys.meta_path.insert(0, Short)
    raise MemoryError

saving.write = write_and_run_out
"""


def test_a_draft_is_cleared_away_with_no_memory_to_import_anything(cli):
    np.save("a.npy", NOISE)
    old = contents()
    run = cli.process("fill a.npy -o a.npy --at 0,0 --value 255", before=NO_MORE_IMPORTS)
    assert (run.status, run.err) == (2, "floodplane: a.npy: there is not enough memory for it\n")
    assert contents() == old
