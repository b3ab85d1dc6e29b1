"""Which of a DataArray's attributes count, and that one made from a raster means the same."""

import gc
import weakref

import dask.array as da
import numpy as np
import pytest
import rioxarray  # noqa: F401
import xarray as xr
from numpy.testing import assert_allclose
from places import KINDS, all_indices, any_box, assert_alike

import floodplane as fp
from floodplane._raster.data_arrays import as_data_array, as_raster
from floodplane._raster.raster_data import RasterData
from floodplane._raster.records import Axes, Coding, Coordinate


def decoded(cells, **attrs):
    return xr.decode_cf(xr.Dataset({"v": (("y", "x"), cells, attrs)})).v


def labelled(place):
    raster = RasterData(np.zeros(place.shape), Axes(place.axes), place=place)
    return as_data_array(raster.data, raster)


def test_nothing_counts_on_bools():
    said = {"valid_range": [185, 331], "scale_factor": 2, "_FillValue": 1}
    assert fp.label(xr.DataArray([[True, False, True]], attrs=said)).max() == 2


def test_a_valid_range_ends_with_the_encoding():
    ice = decoded(np.int16([[8000, 8000, 12000]]), scale_factor=1e-4, valid_max=np.int16(10000))
    assert fp.flood(ice, (0, 0), low=0.5).sum() == 2
    with xr.set_options(keep_attrs=True):
        assert fp.flood(ice * 20000, (0, 0), low=0.5).sum() == 3


def test_a_scale_is_not_applied_twice():
    stored = xr.DataArray(np.uint16([[800, 500]]), attrs={"scale_factor": 0.1, "add_offset": 220})
    with xr.set_options(keep_attrs=True):
        for array in (stored, stored * 0.1 + 220):
            assert fp.flood(array, (0, 0), low=290).tolist() == [[True, False]]


def test_an_unsigned_range_once_decoded():
    said = {"_Unsigned": "true", "valid_range": np.int16([0, -6]), "scale_factor": np.float32(1e-4)}
    array = decoded(np.int16([[20000, -100, -2]]), **said)
    assert fp.flood(array, (0, 0), low=1).tolist() == [[True, True, False]]


@pytest.mark.parametrize("kind", KINDS)
def test_any_place_is_read_back(kind):
    rng = np.random.default_rng(0)
    whole = KINDS[kind](rng)
    for place in (whole, *(whole.cropped(any_box(whole.shape, rng)) for _ in range(5))):
        assert_alike(place, as_raster(labelled(place) > 0).place)
        assert_alike(place, as_raster(labelled(place).T).place)


@pytest.mark.parametrize("kind", ["scan", "uneven scan"])
def test_a_scan_keeps_its_position_through_xarrays_slicing(kind):
    place = KINDS[kind](np.random.default_rng(0))
    part = as_raster(labelled(place).isel(x=slice(None, None, -2), y=3)).place
    x, z = all_indices(part.shape)
    assert_allclose(part.points([x, z]), place.points([4 - 2 * x, x * 0 + 3, z]), atol=1e-9)
    assert not as_raster(labelled(place).max("z")).place.is_placed


@pytest.mark.filterwarnings("ignore:Use `@` matmul")  # within rioxarray
@pytest.mark.parametrize("kind", ["map", "turned map", "degrees"])
def test_rioxarray_finds_the_position(kind):
    place = KINDS[kind](np.random.default_rng(0))
    array = labelled(place)
    assert array.rio.crs.to_epsg() == place.crs.to_epsg()
    assert array.rio.transform()[:6] == pytest.approx(place.transform)


@pytest.mark.parametrize("roles", ["??", "?", "yxc", "byx", "syx", "s??", "tzyx", "?yx", "??c"])
def test_any_axes_are_read_back(roles):
    raster = RasterData(np.zeros((3,) * len(roles), "u1"), Axes(roles), Coding(unit="K"))
    array = as_data_array(da.from_array(raster.data), raster)
    back = as_raster(array)
    assert (array.dims, back.axes.roles, back.coding.unit) == (raster.dims, roles, "K")
    assert back.place is None
    assert back.blocks


def test_times_are_dates():
    days = Coordinate(np.array([0, 31]), {"units": "days since 2020-01-01"})
    raster = RasterData(np.eye(2), Axes("tx", (), (days, None)))
    assert as_data_array(raster.data, raster).sel(time="2020-02-01").values.tolist() == [0, 1]


def test_a_grid_that_changes_is_read_again():
    coords = {"y": [0.0, 1], "x": [0.0, 2, 4]}
    array = xr.DataArray(np.ones((2, 3)), coords, ("y", "x"))
    assert as_raster(array).place is as_raster(array * 2).place
    assert as_raster(array).spacing == (1, 2)
    array["x"] = array.x * 2
    assert as_raster(array).spacing == (1, 4)
    array.x.attrs["units"] = array.y.attrs["units"] = "km"
    assert as_raster(array).unit == "km"
    array.x.attrs["scale_factor"] = np.array([2.0])
    assert as_raster(array).spacing == (1, 8)
    array.x.attrs["scale_factor"][0] = 3
    assert as_raster(array).spacing == (1, 12)
    assert as_raster(array.rio.write_crs(32633)).place.crs.to_epsg() == 32633
    assert as_raster(array.rio.write_crs(32634)).place.crs.to_epsg() == 32634


def test_remembering_a_grid_keeps_no_cells():
    cells = np.ones((2, 3), bool)
    alive = weakref.ref(cells)
    fp.fill_holes(xr.DataArray(cells, {"y": [0, 7], "x": [0, 7, 14]}, ("y", "x")))
    del cells
    gc.collect()
    assert alive() is None
