"""Zarr outputs in groups, and what they say of their values, as Zarr and xarray read them."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numcodecs
import numpy as np
import pytest
import xarray as xr
import zarr
from commands import make_link
from zarr.codecs import BloscCodec
from zarr.codecs.numcodecs import Shuffle

import floodplane as fp
from floodplane._public.raster import unwrapped
from floodplane._raster.records import Coding

pytestmark = pytest.mark.filterwarnings("ignore::zarr.errors.ZarrUserWarning")
versions = pytest.mark.parametrize("version", [2, 3])

RING = np.zeros((25, 27), np.int32)
RING[8:16, 8:16] = 300
RING[10:14, 10:14] = 0
FILLED = fp.fill_holes(RING)


def save_dataset(name, version, cells=RING, x=500, attrs=None, **encoding):
    coords = {"y": 900 - 10.0 * np.arange(25), "x": x + 10.0 * np.arange(27)}
    arrays = {"raw": (("y", "x"), cells, attrs), "out": (("y", "x"), np.ones(RING.shape, "f4"))}
    xr.Dataset(arrays, coords).to_zarr(name, zarr_format=version, encoding={"raw": encoding})


def everything():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@versions
def test_a_group_of_other_arrays_is_not_replaced(cli, version):
    np.save("in.npy", RING)
    save_dataset("all.zarr", version)
    zarr.create_group("outer.zarr", zarr_format=version).create_array("a/b", data=RING)
    before = everything()
    assert "its out, raw, x, y would be lost" in cli.refusal("holes in.npy -o all.zarr")
    assert "its a would be lost" in cli.refusal("holes in.npy -o outer.zarr")
    assert "its b would be lost" in cli.refusal("holes all.zarr/raw -o outer.zarr/a")
    assert everything() == before

    zarr.create_group("empty.zarr", zarr_format=version)
    cli("holes in.npy -o empty.zarr")
    np.testing.assert_array_equal(zarr.open_array("empty.zarr"), FILLED)


@versions
@pytest.mark.parametrize("name", ["out", "new"])
@pytest.mark.parametrize("source", ["all.zarr/raw", "other.zarr/raw", "in.npy", "bare.zarr"])
def test_xarray_finds_the_result_in_its_group(cli, version, name, source):
    np.save("in.npy", RING)
    save_dataset("all.zarr", version)
    save_dataset("other.zarr", 5 - version)
    zarr.create_array("bare.zarr", data=RING, zarr_format=version)
    run = cli("holes -o", f"all.zarr/{name}", source)
    assert "note:" not in run.err
    assert zarr.open_array(f"all.zarr/{name}").metadata.zarr_format == version
    result = xr.open_zarr("all.zarr", consolidated=True)[name]
    np.testing.assert_array_equal(result.values, FILLED, strict=True)
    assert result.dims == (("y", "x") if "raw" in source else (f"{name}_0", f"{name}_1"))


@versions
def test_every_group_around_the_result_lists_it(cli, version):
    root = zarr.create_group("all.zarr", zarr_format=version, attributes={"by": "é"})
    root.create_array("a/b/c/raw", data=RING)
    Path("all.zarr/a/notes.txt").write_text("no member")
    for path in ("all.zarr/a/b/c", "all.zarr/a", "all.zarr"):
        zarr.consolidate_metadata(path)
    assert "note:" not in cli("holes all.zarr/a/b/c/raw -o all.zarr/a/b/c/new").err
    for path, rest in (("", "a/b/c/new"), ("a", "b/c/new"), ("a/b/c", "new")):
        np.testing.assert_array_equal(zarr.open_consolidated(f"all.zarr/{path}")[rest], FILLED)
    assert zarr.open_group("all.zarr/a/b").metadata.consolidated_metadata is None
    assert dict(zarr.open_group("all.zarr").attrs) == {"by": "é"}


def test_a_group_lists_a_member_that_is_a_link(cli):
    save_dataset("all.zarr", 2)
    shutil.move("all.zarr/out", "far.zarr")
    make_link("all.zarr/out", "../far.zarr")
    cli("holes all.zarr/raw -o all.zarr/out")
    np.testing.assert_array_equal(zarr.open_consolidated("all.zarr")["out"], FILLED)


@versions
@pytest.mark.parametrize("name", ["out", "new"])
def test_a_group_that_cannot_be_listed_again_stays_as_it_was(cli, version, name):
    save_dataset("all.zarr", version)
    shutil.copytree("all.zarr/x", "all.zarr/bad")
    Path("all.zarr/bad", "zarr.json" if version == 3 else ".zarray").write_text("{")
    before = everything()
    assert "damaged" in cli.refusal("holes all.zarr/raw -o", f"all.zarr/{name}")
    assert everything() == before


@versions
def test_a_mask_says_nothing_of_the_old_values(cli, version):
    attrs = {"units": "m", "long_name": "height", "flag_values": [0, 300], "by": "me"}
    packing = {"dtype": "i2", "scale_factor": 0.5, "add_offset": 1, "_FillValue": 0}
    save_dataset("all.zarr", version, RING.astype(float), attrs=attrs, **packing)
    cli("flood all.zarr/raw -o all.zarr/mask --at 11,11")
    mask = xr.open_zarr("all.zarr")["mask"]
    np.testing.assert_array_equal(mask.values, (FILLED != RING).astype("u1"), strict=True)
    assert mask.attrs == {}


@pytest.mark.parametrize(
    "layout",
    [
        lambda: {"compressors": [Shuffle(elementsize=4), BloscCodec(shuffle="shuffle")]},
        lambda: {"zarr_format": 2, "compressors": numcodecs.Shuffle(4)},
        lambda: {"zarr_format": 2, "filters": [numcodecs.Shuffle(4), numcodecs.Delta("i4")]},
    ],
)
@pytest.mark.parametrize("dtype", ["u1", "f8"])
def test_codecs_fit_the_new_cells(cli, layout, dtype):
    zarr.create_array("in.zarr", data=RING, chunks=(5, 9), **layout())
    cells = (RING / 7).astype(dtype)
    raster = fp.open("in.zarr")
    edit = fp.Raster(replace(unwrapped(raster).loaded(), data=cells))
    (raster.with_values(cells) if dtype == "u1" else edit).save("o.zarr")
    result = zarr.open_array("o.zarr")
    np.testing.assert_array_equal(result[:], cells, strict=True)
    for codec in (*result.filters, *result.compressors):
        assert type(codec).__name__ not in ("Shuffle", "Delta")
        assert getattr(codec, "typesize", None) in (None, cells.itemsize)


@versions
@pytest.mark.parametrize("group_version", [2, 3])
@pytest.mark.parametrize(
    ("dtype", "nodata"), [("i4", None), ("i4", -1), ("f4", -9999), ("f8", np.nan)]
)
def test_a_new_quantity_has_its_own_missing_value(cli, version, group_version, dtype, nodata):
    save_dataset("in.zarr", version, _FillValue=300)
    save_dataset("all.zarr", group_version)
    coding, mask = (Coding(), None) if nodata is None else (Coding((nodata,)), FILLED != RING)
    raster = unwrapped(fp.open("in.zarr/raw")).loaded()
    fp.Raster(raster.new_quantity(RING.astype(dtype), coding, mask=mask)).save("all.zarr/new")
    expected = RING if nodata is None else np.where(FILLED != RING, np.nan, RING)
    np.testing.assert_array_equal(xr.open_zarr("all.zarr")["new"], expected)


@versions
@pytest.mark.parametrize("group_version", [2, 3])
@pytest.mark.parametrize("flag", ["", "--nodata 7"])
def test_the_same_quantity_keeps_its_missing_value(cli, version, group_version, flag):
    cells = RING.astype("f4")
    cells[0, :2] = -9999, 7
    attrs = {"units": "m", "actual_range": [0, 300]}
    save_dataset("in.zarr", version, cells, attrs=attrs, _FillValue=-9999)
    save_dataset("all.zarr", group_version)
    cli("fill in.zarr/raw -o all.zarr/new --at 11,11 --value 900", flag)
    result = xr.open_zarr("all.zarr")["new"]
    assert np.argwhere(result.isnull().values).tolist() == [[0, 1 if flag else 0]]
    assert result.attrs == {"units": "m"}


@pytest.mark.parametrize(
    ("options", "declared"),
    [
        ({"zarr_format": 2, "fill_value": -9999}, None),
        ({"fill_value": -9999}, None),
        ({"attributes": {"_FillValue": "AAAAAICHw8A="}}, -9999),
        ({"attributes": {"missing_value": [0.1]}}, np.float32(0.1)),
        ({"attributes": {"_FillValue": 0}, "dtype": "u1"}, 0),
        ({"attributes": {"nodata": -9999}, "dtype": "u1"}, None),
        ({"attributes": {"_FillValue": "none"}}, None),
        ({"zarr_format": 2}, None),
        ({"zarr_format": 2, "fill_value": None}, None),
        ({"fill_value": np.nan}, None),
    ],
)
def test_the_declared_missing_value(cli, options, declared):
    zarr.create_array("in.zarr", shape=(4, 4), **{"dtype": "f4", **options})
    assert unwrapped(fp.open("in.zarr")).coding.marker == pytest.approx(declared)


@versions
def test_a_mask_with_other_coordinates_is_refused(cli, version):
    save_dataset("in.zarr", version)
    save_dataset("same.zarr", 5 - version)
    save_dataset("moved.zarr", version, x=505)
    command = "flood in.zarr/raw --json --at 8,8 --where"
    assert json.loads(cli(command, "same.zarr/raw").out)["cells"] == 48
    message = cli.refusal(command, "moved.zarr/raw")
    assert "from 505,900 in steps of 10,-10" in message
    assert "from 500,900" in message


def test_damaged_coordinates_do_not_keep_an_array_from_opening(cli):
    save_dataset("in.zarr", 2)
    for damaged in ("x/0", "y/.zarray"):
        Path("in.zarr", damaged).write_text("junk")
        assert cli.cells("holes in.zarr/raw") == 16


def test_either_of_two_like_axes_may_be_the_channels(cli, monkeypatch):
    monkeypatch.setattr("floodplane._chunked.lazy.BLOCK_BYTES", 0)
    cells = np.random.default_rng(0).integers(0, 4, (3, 3, 40), "u1")
    zarr.create_array("in.zarr", data=cells, chunks=(2, 3, 10))
    cli("flood in.zarr -o out.zarr --channel-axis 1 --from border --low 1")
    expected = fp.flood((cells > 0).all(axis=1), fp.Border(), low=True)
    np.testing.assert_array_equal(zarr.open_array("out.zarr"), expected)
