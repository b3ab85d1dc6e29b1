"""The accessor, and what the plain functions say to a DataArray."""

import dask.array as da
import numpy as np
import pytest
import rasterio
import rioxarray
import xarray as xr
from numpy.testing import assert_array_equal

import floodplane as fp
import floodplane.xarray

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

HEIGHTS = np.full((4, 5), 9, "i2")
HEIGHTS[1, 1], HEIGHTS[1, 3], HEIGHTS[2, 3] = 2, 3, -9999
MASKED = np.ma.masked_equal(HEIGHTS, -9999)


@pytest.fixture(params=[False, True], ids=["in memory", "lazy"])
def dem(request):
    coords = {"y": [35.0, 25, 15, 5], "x": [100, 110, 120, 130, 140], "survey": "a"}
    attrs = {"_FillValue": -9999, "units": "m", "source": "lidar"}
    array = xr.DataArray(HEIGHTS, coords, ("y", "x"), "height", attrs)
    return array.chunk() if request.param else array


def test_every_array_function_is_a_method(dem):
    functions = {name for name in fp.__all__ if name.islower()}
    assert {name for name in dir(dem.floodplane) if not name.startswith("_")} == functions


def test_the_missing_value_is_nodata_and_the_labels_stay(dem):
    result = dem.floodplane.fill_depressions()
    assert isinstance(result.data, da.Array) == isinstance(dem.data, da.Array)
    xr.testing.assert_identical(result, dem.copy(data=fp.fill_depressions(HEIGHTS, nodata=-9999)))
    assert type(result.compute().data) is np.ndarray
    assert dem.floodplane.fill_depressions(nodata=2)[1, 1] == 2


def test_a_mask_does_not_claim_the_inputs_units(dem):
    wet = dem.floodplane.flood({"x": 131, "y": 29}, high=dem.mean() + 600)
    assert_array_equal(wet, HEIGHTS > 0)
    assert (wet.attrs, wet.dtype, wet.survey) == ({"source": "lidar"}, bool, "a")


def test_seeds_by_coordinates(dem):
    series = xr.concat([dem, dem], xr.DataArray(np.array(["2020", "2021"], "M8[ns]"), dims="time"))
    flood = series.floodplane.flood
    assert flood({"x": 110, "y": 25}, axes=("y", "x")).sum(["y", "x"]).values.tolist() == [1, 1]
    seeds = [{"x": 110, "y": 25, "time": "2021-01-01"}, {"x": 130, "y": 25, "time": "2021-01-01"}]
    assert flood(seeds, axes=("y", "x")).sum(["y", "x"]).values.tolist() == [0, 2]
    with pytest.raises(IndexError, match="x=146 is outside"):
        dem.floodplane.flood({"x": 146, "y": 25})
    with pytest.raises(ValueError, match="must give"):
        flood({"x": 110, "y": 25})


def test_dimensions_by_name(dem):
    bands = xr.concat([dem, dem], "band").transpose("y", "band", "x")
    filled = bands.floodplane.fill((0, 0), (1, 2), channel_axis="band", axes="x", wrap="x")
    assert filled.dims == bands.dims
    assert_array_equal(filled[:2, :, 0], [[1, 2], [9, 9]])
    region = bands.floodplane.flood((0, 0), high=9, channel_axis="band")
    assert (region.dims, region.sum()) == (("y", "x"), 19)
    with pytest.raises(ValueError, match="no dimension 'z'"):
        dem.floodplane.fill_holes(axes="z")


def test_masks_are_matched_by_name(dem):
    square = dem[:, :4].assign_attrs(_FillValue=None)
    where = (square.x < 115).broadcast_like(square).transpose("x", "y")
    expected = fp.flood(square.values, (0, 0), where=where.T.values)
    assert_array_equal(square.floodplane.flood((0, 0), where=where), expected)
    assert_array_equal(square.floodplane.flood((0, 0), where=square.x < 115), expected)
    with pytest.raises(ValueError, match="other coordinates"):
        square.floodplane.flood((0, 0), where=where[:, ::-1])
    with pytest.warns(UserWarning, match=r"where has dimensions \('x', 'y'\).*floodplane.xarray"):
        fp.flood(square, (0, 0), where=where)


def test_a_missing_value_that_is_the_background_counts_as_background():
    mask = xr.DataArray(np.pad([[0]], 1, constant_values=1), attrs={"_FillValue": 0})
    assert mask.floodplane.fill_holes().all()
    assert fp.fill_holes(mask).all()


def test_the_plain_functions_warn_of_nodata_and_keep_their_types(dem):
    with pytest.warns(UserWarning, match="-9999.*floodplane.xarray") as caught:
        result = fp.fill_depressions(dem)
    assert (type(result), caught[0].filename) == (type(dem.data), __file__)
    assert fp.fill_depressions(dem, nodata=-9999)[1, 3] == 3


@pytest.mark.parametrize("options", [{}, {"masked": True}, {"chunks": -1}])
def test_a_rioxarray_terrain(data, tmp_path, options):
    path = data / "dem/lidar_10m_tests.tif"
    dem = rioxarray.open_rasterio(path, **options)
    filled = dem.floodplane.fill_depressions(axes=("y", "x"))
    assert (filled > dem).sum() == 424
    filled.rio.to_raster(tmp_path / "out.tif")
    with rasterio.open(path) as before, rasterio.open(tmp_path / "out.tif") as after:
        assert (after.crs, after.nodata) == (before.crs, before.nodata)
        assert after.transform.almost_equals(before.transform)
        assert_array_equal(after.read_masks(), before.read_masks())
    wet = dem.floodplane.flood(fp.Border((1, 2)), high=0, axes=("y", "x"))
    assert (wet.rio.crs, wet.rio.nodata) == (dem.rio.crs, None)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("label", ()),
        ("remove_small", (1,)),
        ("keep_largest", ()),
        ("sieve", (1,)),
        ("flood_level", ((0, 0),)),
    ],
)
def test_pieces_and_levels_leave_out_the_missing_value(dem, name, arguments):
    result = getattr(dem.floodplane, name)(*arguments)
    assert isinstance(result.data, da.Array) == isinstance(dem.data, da.Array)
    assert_array_equal(result, np.ma.getdata(getattr(fp, name)(MASKED, *arguments)))
    xr.testing.assert_identical(result.coords.to_dataset(), dem.coords.to_dataset())
    assert ("units" in result.attrs) == (name != "label")
    assert ("_FillValue" in result.attrs) == (name not in ("label", "flood_level"))


def test_a_table_a_region_and_a_reconstruction(dem):
    assert dem.floodplane.measure()["value"].tolist() == [9, 2, 3]
    region = dem.floodplane.flood_region({"x": 130, "y": 25}, high=5)
    assert (region.slices, region.cells) == (np.s_[1:2, 3:4], 1)
    result = (dem - 4).T.floodplane.reconstruct(dem)
    expected = fp.reconstruct(HEIGHTS - 4, MASKED).data
    xr.testing.assert_identical(result, dem.copy(data=expected))
