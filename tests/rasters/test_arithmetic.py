"""A Raster is an array: operators, ufuncs and crops, held to NumPy's masked arrays."""

import inspect
import operator
from pathlib import Path

import dask.array as da
import nibabel
import numpy as np
import pytest
import rasterio
import xarray as xr
import zarr
from hypothesis import given, settings
from hypothesis import strategies as st
from maps import save
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import floodplane as fp
from floodplane._raster.raster_data import RasterData
from floodplane._raster.records import Coding

UTM = {"crs": "EPSG:32633", "transform": rasterio.Affine(10, 0, 5e5, 0, -20, 5e6)}
A = np.ma.masked_equal(np.random.default_rng(1).integers(0, 200, (20, 35), "u1") // 9 * 9, 9)
B = np.ma.masked_equal(np.random.default_rng(2).integers(0, 9, (20, 35), "i2"), 3)


@pytest.fixture(params=["loaded", "lazy"])
def pair(request, monkeypatch):
    """The two arrays as maps. The second has a scale of one half."""
    if request.param == "lazy":
        monkeypatch.setattr("floodplane._io.opening.LARGEST_LOADED", 0)
        monkeypatch.setattr("floodplane._chunked.lazy.BLOCK_BYTES", 0)
    tiles = {"tiled": True, "blockxsize": 16, "blockysize": 16}
    save("a.tif", A.data, "uint8", nodata=9, **UTM, **tiles)
    save(
        "b.tif",
        B.data * 2,
        "int16",
        nodata=6,
        then=lambda f: setattr(f, "scales", [0.5]),
        **UTM,
        **tiles,
    )
    return fp.open("a.tif"), fp.open("b.tif")


def as_floats(array):
    return array.astype(float).filled(np.nan)


@pytest.mark.parametrize(
    "work",
    [
        *(operator.add, operator.sub, operator.mul, np.maximum, np.fmax, np.hypot),
        lambda a, b: b - a,
        lambda a, b: (3 - a) / (b + 0.5),
        lambda a, b: abs(-a) // 7 % 5 + b**2,
        lambda a, b: np.sqrt(a) + np.float32(2) * +b,
        lambda a, b: np.arange(35) + a - np.ones((20, 1)) * b,
        lambda a, b: np.divmod(a, b + 1)[1],
    ],
)
def test_arithmetic_is_in_floats_and_missing_where_any_operand_is(pair, work):
    result = work(*pair)
    expected = np.where(A.mask | B.mask, np.nan, work(as_floats(A), as_floats(B)))
    assert_allclose(np.asarray(result), expected, rtol=1e-6)
    assert isinstance(result.values, da.Array) == isinstance(pair[0].values, da.Array)
    result.save("o.tif")
    with rasterio.open("o.tif") as file:
        assert (file.transform, file.crs) == (UTM["transform"], UTM["crs"])
        assert_allclose(as_floats(file.read(1, masked=True)), expected, rtol=1e-6)


def test_masks_bits_and_tests(pair):
    a, b = pair
    assert_array_equal((a > 50) ^ (b > 4), ((A > 50) ^ (B > 4)).filled(False))
    assert_array_equal(50 < a, (A > 50).filled(False))  # noqa: SIM300
    assert_array_equal(np.less(B.data, a), (B.data < A).filled(False))
    assert_array_equal((a & 8) > 0, ((A & 8) > 0).filled(False))
    assert_array_equal(a >> 4, as_floats(A >> 4))
    assert_array_equal(np.isnan(a), A.mask)
    assert_array_equal(np.isfinite(a - b), ~(A.mask | B.mask))
    assert_array_equal(a + B, as_floats(A.astype(int) + B))
    assert_array_equal(B + a, a + B)


def test_numpy_sees_no_markers(pair):
    a, _ = pair
    assert (a.dtype, a.ndim, len(a), (a > 0).dtype, (a + 1).dtype) == ("u1", 2, 20, bool, "f4")
    assert np.isnan(np.mean(a))
    assert np.nanmean(a) == pytest.approx(A.mean())
    assert np.sum(a > 50) == (A > 50).sum()
    total = np.zeros(A.shape)
    total += a
    assert_array_equal(total, as_floats(A))
    with pytest.raises(TypeError, match="never changes"):
        np.add(total, 1, out=a)
    with pytest.raises(ValueError, match="3 values does not fit a Raster of 20x35"):
        a + np.ones(3)


def test_an_array_of_it_is_the_users_own():
    np.save("a.npy", A.data)
    raster = fp.open("a.npy")
    np.asarray(raster)[:] = 0
    assert_array_equal(raster, A.data)


def test_the_opposite_of_a_mask_that_was_saved_with_nodata_0():
    save("m.tif", [[0, 1], [1, 0]], "uint8", nodata=0, **UTM)
    assert (~fp.open("m.tif")).values.tolist() == [[True, False], [False, True]]


def test_channels_and_series():
    rgb = np.arange(24, dtype="u1").reshape(2, 4, 3)
    Image.fromarray(rgb).save("a.png")
    picture = fp.open("a.png")
    assert_array_equal(picture - picture.channel(1), rgb - rgb[..., 1:2].astype(float))
    assert_array_equal(picture.channel(1) * picture, rgb * rgb[..., 1:2].astype(float))
    assert_array_equal(picture * (1, 2, 300), rgb * [1, 2, 300])
    assert_array_equal(picture - rgb, 0 * rgb)
    days = xr.DataArray(rgb.T * 1.0, {"time": [0, 1, 2]}, ("time", "y", "x"), "v", {"units": "m"})
    days.to_netcdf("a.nc")
    series = fp.open("a.nc")
    assert_array_equal(series[0] - series, rgb.T[0] * 1.0 - rgb.T)
    assert (series - series[0]).to_xarray().attrs["units"] == "m"
    assert "units" not in (series * series).to_xarray().attrs


def test_a_result_is_lazy_if_any_operand_is():
    np.save("a.npy", A.data), zarr.create_array("b.zarr", data=B.data, chunks=(7, 9))
    total = fp.open("a.npy") + fp.open("b.zarr")
    assert isinstance(total.values, da.Array)
    assert_array_equal(total, A.data + B.data)
    with pytest.raises(ValueError, match=r"made from b\.zarr"):
        total.save("b.zarr")


def test_symbols_have_no_arithmetic():
    Path("a.txt").write_text("#.#\n..#\n")
    with pytest.raises(TypeError, match="symbols"):
        fp.open("a.txt") + 1


def spans(length):
    ends = st.lists(st.integers(0, length), min_size=2, max_size=2, unique=True)
    return ends.map(lambda two: slice(*sorted(two)))


@settings(max_examples=15)
@given(spans(20), spans(35), st.booleans())
def test_a_crop_keeps_its_position(pair, rows, columns, is_of_a_result):
    whole = fp.fill_depressions(pair[0]) if is_of_a_result else pair[0]
    crop = whole[rows, columns]
    assert_array_equal(crop, np.asarray(whole)[rows, columns])
    crop.save("c.tif")
    with rasterio.open("c.tif") as file:
        assert file.xy(0, 0) == (5e5 + 10 * columns.start + 5, 5e6 - 20 * rows.start - 10)
        assert_array_equal(as_floats(file.read(1, masked=True)), np.asarray(crop))
    inside = np.zeros(A.shape, bool)
    inside[rows, columns] = True
    assert_array_equal(whole == crop, inside & ~A.mask)


def test_a_crop_may_not_replace_its_file(pair):
    for crop in (pair[0][1:], fp.label(pair[0][:, :5])):
        with pytest.raises(ValueError, match="other cells would be lost"):
            crop.save("a.tif")


def test_one_index_leaves_its_axis_out():
    cells, affine = np.arange(60, dtype="i2").reshape(3, 4, 5), np.diag([2, 3, 4, 1])
    nibabel.save(nibabel.Nifti1Image(cells, affine), "a.nii")
    scan = fp.open("a.nii")
    assert (scan[..., -1].dims, scan[..., -1].spacing) == (("x", "y"), (2, 3))
    assert [np.asarray(row).tolist() for row in scan] == cells.tolist()
    scan[1:, :, 2].save("slice.nii")
    assert nibabel.load("slice.nii").affine[:3, 3].tolist() == [2, 0, 8]
    Image.fromarray(cells[..., :3].astype("u1")).save("a.png")
    assert_array_equal(fp.open("a.png")[1:, :2, 2], cells[1:, :2, 2])
    refusals = {"step": np.s_[::2], "no cells": np.s_[2:2], "outside": 3, "one cell": (0, 0, 0)}
    for words, key in (*refusals.items(), ("by slices", cells > 0), ("too many", (0,) * 4)):
        with pytest.raises(IndexError, match=words):
            scan[key]


def test_a_data_array_of_it_means_the_same(pair):
    a, _ = pair
    array = a.to_xarray()
    assert (a.crs.to_epsg(), array.x[0], array.y[0]) == (32633, 500005, 4999990)
    ours, theirs = fp.measure(a > 50), fp.measure(array > 50)
    for name in ("area", "x", "y"):
        assert_allclose(np.sort(ours[name]), np.sort(theirs[name]))


@pytest.mark.parametrize("name", ["label", "fill_holes", "clear_border", "split", "measure"])
def test_the_defaults_that_are_shown_are_in_force(name):
    cells = np.zeros((18, 36, 2), "u1") + np.uint8([7, 0])  # transparent, but not black
    cells[7:10, [0, 1, 35]], cells[8, 0] = 255, (7, 0)
    Image.fromarray(cells).save("clear.png")
    globe = {"crs": "EPSG:4326", "transform": rasterio.Affine(10, 0, 0, 0, -1, 1e-9 + 9)}
    save("globe.tif", cells[..., 1], **globe)
    function = getattr(fp, name)
    parameters = inspect.signature(function).parameters.values()
    shown = {each.name: each.default for each in parameters if each.default is not each.empty}
    for raster in map(fp.open, ("clear.png", "globe.tif")):
        plain, spelled = function(raster), function(raster, **shown)
        assert_array_equal(*(r["cells"] if name == "measure" else r for r in (plain, spelled)))


def test_holes_need_a_background(pair):
    with pytest.raises(TypeError, match="background"):
        fp.fill_holes(pair[0], background=None)


@given(
    st.sampled_from([operator.lt, operator.le, operator.gt, operator.ge, operator.eq, operator.ne]),
    st.sampled_from(["u1", "i2", "f4"]),
    st.sampled_from([(0,), (3,), (5, 0), (-9999,), (2.5,), (np.nan,), (1e300,)]),
    st.sampled_from([None, (1, 4)]),
    st.sampled_from([-1e4, 0, 2.5, 3, 300, np.inf, np.nan]),
)
def test_no_missing_cell_passes_a_test(test, dtype, markers, valid, level):
    cells = np.array([[0, 1, 2, 3, 4, 5, *([2.5, np.nan, np.inf] if dtype == "f4" else [])]], dtype)
    record = RasterData(cells, coding=Coding(markers, valid))
    result = test(fp.Raster(record), level).values
    assert_array_equal(result.data, test(cells, level) & ~record.missing)
    assert_array_equal(result.mask, record.missing)
