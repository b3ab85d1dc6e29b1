"""HDF5 files keep all that they held besides the cells that were changed, and none of those."""

import json
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import h5py
import netCDF4
import numpy as np
import pytest
import tifffile
import xarray as xr

import floodplane as fp
from floodplane._io import saving
from floodplane._io.drafts import Drafts
from floodplane._io.opening import Reading, read
from floodplane._io.registry import split_member

pytestmark = pytest.mark.usefixtures("cli")

NOISE = np.random.default_rng(0).integers(1, 255, (100, 100), np.uint8)  # gzip stores it as it is
STORAGES = {
    "contiguous": {},
    "chunks": {"chunks": (32, 32)},
    "gzip": {"chunks": (32, 32), "compression": "gzip"},
    "one chunk": {"chunks": (100, 100), "compression": "gzip", "fletcher32": True},
    "growing": {"chunks": (32, 32), "compression": "lzf", "maxshape": (None, None)},
    "replaced whole": {"chunks": (32, 32), "scaleoffset": 8},
}


@pytest.mark.parametrize("options", [{}, {"libver": "latest", "userblock_size": 512}])
@pytest.mark.parametrize("storage", STORAGES)
def test_cells_that_are_painted_out_are_gone(cli, storage, options):
    with h5py.File("a.h5", "w", **options) as file:
        file.create_dataset("v", data=NOISE, **STORAGES[storage])
        file["other"] = NOISE.T
    secret = bytes(NOISE[40, 32:64])
    assert secret in Path("a.h5").read_bytes()
    cli("fill a.h5/v -o b.h5 --at 0,0 --low 0 --value 0")
    assert secret not in Path("b.h5").read_bytes()
    with h5py.File("b.h5") as file:
        assert (file["v"].shape, file["v"][...].any()) == (NOISE.shape, False)
        assert np.array_equal(file["other"], NOISE.T)


@pytest.mark.parametrize("is_hard", [True, False])
def test_a_dataset_with_another_name_outlives_one_of_them(cli, is_hard):
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("v", data=NOISE, compression="gzip")
        file["alias"] = file["v"] if is_hard else h5py.SoftLink("/v")
    np.save("small.npy", NOISE[:9])
    fp.open("small.npy").save("a.h5/alias")
    with h5py.File("a.h5") as file:
        assert np.array_equal(file["v"], NOISE)
        assert np.array_equal(file["alias"], NOISE[:9])


def test_an_edit_of_a_linked_dataset_leaves_the_other_file_alone(cli):
    with h5py.File("far.h5", "w") as file:
        file["v"] = NOISE
    with h5py.File("a.h5", "w") as file:
        file["v"] = h5py.ExternalLink("far.h5", "v")
        file["broken"] = h5py.ExternalLink("none.h5", "v")
    far = Path("far.h5").read_bytes()
    cli("fill a.h5/v -o b.h5 --at 0,0 --value 0")
    assert Path("far.h5").read_bytes() == far
    with h5py.File("b.h5") as file:
        assert (list(file), file["v"][0, 0]) == (["broken", "v"], 0)


@pytest.mark.parametrize("name", ["a.h5", "a.nc"])
@pytest.mark.parametrize("exists", [True, False])
def test_a_variable_that_another_run_adds_meanwhile_is_kept(name, exists):
    np.save("a.npy", NOISE)
    if exists:
        fp.open("a.npy").save(f"{name}/old")
    with Drafts() as drafts:
        saving.write(drafts, {Path(name, "slow"): read(Path("a.npy"), Reading())})
        fp.open("a.npy").save(f"{name}/quick")
    with h5py.File(name) as file:
        assert all(np.array_equal(file[each], NOISE) for each in ("slow", "quick"))
        assert ("old" in file) == exists


def test_eight_threads_add_to_one_file():
    np.save("a.npy", NOISE)
    raster, together = fp.open("a.npy"), threading.Barrier(8)

    def add(name):
        together.wait()
        raster.save(f"a.h5/{name}")

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(add, "abcdefgh"))
    with h5py.File("a.h5") as file:
        assert sorted(file) == list("abcdefgh")
    assert sorted(map(str, Path().iterdir())) == ["a.h5", "a.npy"]


def test_a_file_that_appears_between_two_looks_still_has_variables(monkeypatch):
    Path("a.h5").touch()
    monkeypatch.setattr(Path, "is_file", lambda _: False)  # as it was at the first
    assert split_member(Path("a.h5/b")) == (Path("a.h5"), "b")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows words it as a denied permission")
def test_a_file_that_another_program_is_writing_is_left_to_it(cli, monkeypatch):
    monkeypatch.delenv("HDF5_USE_FILE_LOCKING", raising=False)
    np.save("a.npy", NOISE)
    cli("depressions a.npy -o a.h5/v")
    code = "import h5py; file = h5py.File('a.h5', 'a'); print(flush=True); input(); file['w'] = 1"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], **pipes) as other:
        other.stdout.readline()
        for line in ("depressions a.npy -o a.h5/x", "depressions a.h5/v --json"):
            assert "another program has it open for writing" in cli.refusal(line)
        other.communicate(b"\n")
    cli("depressions a.npy -o a.h5/x")
    with h5py.File("a.h5") as file:
        assert sorted(file) == ["v", "w", "x"]


def test_an_edit_is_saved_after_its_file_is_removed():
    with h5py.File("a.h5", "w") as file:
        file["v"] = file["w"] = NOISE
    raster = fp.open("a.h5/v")
    Path("a.h5").unlink()
    with pytest.warns(UserWarning, match="other contents"):
        raster.save("b.h5")
    with h5py.File("b.h5") as file:
        assert np.array_equal(file["v"], NOISE)


@pytest.mark.parametrize("has_times", [True, False])
def test_a_new_variable_grows_with_an_unlimited_dimension(cli, has_times):
    array = xr.DataArray(np.ones((2, 4, 5), "u1"), dims=("time", "y", "x"), name="v")
    array = array.assign_coords(time=[0, 1]) if has_times else array
    array.to_netcdf("a.nc", unlimited_dims=["time"])
    cli("label a.nc/v -o a.nc/labels")
    with netCDF4.Dataset("a.nc", "a") as file:
        file["labels"][2] = 7
        assert file["labels"][:, 0, 0].tolist()[2:] == [7]


def test_a_result_joins_the_file_of_its_second_input(cli):
    tifffile.imwrite("mask.tif", (NOISE > 200).astype("u1"))
    with h5py.File("a.h5", "w") as file:
        file["raw"] = NOISE
    line = "label mask.tif --intensity a.h5/raw --table t.csv -o"
    assert "would spoil" in cli.refusal(line, "a.h5/raw")
    cli(line, "a.h5/labels")
    with h5py.File("a.h5") as file:
        assert np.array_equal(file["labels"][...] > 0, NOISE > 200)
        assert np.array_equal(file["raw"], NOISE)


def test_hdf5_and_netcdf_under_other_names(cli):
    with h5py.File("a.nxs", "w") as file:
        file["entry/v"] = file["entry/w"] = NOISE
        file["entry/broken"] = h5py.ExternalLink("none.h5", "v")  # which NetCDF does not open
    xr.Dataset(dict.fromkeys("vw", (("y", "x"), NOISE))).to_netcdf("wrfout")
    cli("fill a.nxs/entry/v -o b.h5 --at 0,0 --value 0")
    cli("fill wrfout/v -o b.nc --at 0,0 --value 0")
    with h5py.File("b.h5") as plain, netCDF4.Dataset("b.nc") as netcdf:
        assert (plain["entry/v"][0, 0], netcdf["v"][0, 0]) == (0, 0)
        assert np.array_equal(plain["entry/w"], netcdf["w"][...])


def test_ilastiks_tags_name_the_axes(cli):
    with h5py.File("a.h5", "w") as file:
        file["v"] = np.ones((3, 4, 5, 2), "u1")
        file["v"].attrs["axistags"] = json.dumps({"axes": [{"key": key} for key in "tyxc"]})
    assert cli.report("label a.h5 --channel 1 -o b.h5")["pieces"] == 3
    assert cli.report("label b.h5 --above 0")["pieces"] == 3


def test_a_missing_filter_is_not_taken_for_damage(cli):
    with h5py.File("a.h5", "w") as file:
        unknown = {"compression": 40000, "allow_unknown_filter": True}
        dataset = file.create_dataset("v", (4, 4), "u1", chunks=(4, 4), **unknown)
        dataset.id.write_direct_chunk((0, 0), b"packed")
    assert "filter 40000, which HDF5 lacks" in cli.refusal("holes a.h5 --json")


def test_places_that_can_take_no_variable(cli):
    np.save("a.npy", NOISE)
    Path("text.h5").write_text("no HDF5")
    cli("depressions a.npy -o a.h5/g/v")
    assert "is a group" in cli.refusal("depressions a.npy -o a.h5/g")
    assert "is a variable" in cli.refusal("depressions a.npy -o a.h5/g/v/w")
    assert "not an HDF5 file" in cli.refusal("depressions a.npy -o text.h5/v")
