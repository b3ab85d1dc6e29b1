"""Pieces as outlines, which lie where their cells do."""

import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyogrio.raw
import pyproj
import pytest
import rasterio
import shapely
from hypothesis import given, settings
from inputs import BUILDS, LAYOUTS, dice, engine, laid_out
from maps import UTM, listing, record, ring, save
from rasterio.control import GroundControlPoint
from scipy import ndimage

import floodplane as fp
from floodplane._errors import Note
from floodplane._io.contract import Output, Reading
from floodplane._io.outlines import outlines_of, placed, reprojected, write_outlines
from floodplane._io.vector_files import read_shapes
from floodplane._raster.place import Place
from floodplane._raster.raster_data import RasterData
from floodplane._raster.records import Axes

NOISE = np.random.default_rng(0).random((18, 36)) < 0.55
LABELS = ndimage.label(NOISE, np.ones((3, 3)))[0]
ROTATED = "+proj=ob_tran +o_proj=longlat +o_lat_p=39.25 +lon_0=18 +datum=WGS84"


def in_lonlat(crs, transform, step):
    """The point that lies some way into each cell."""
    rows, columns = np.indices(NOISE.shape) + step
    a, b, c, d, e, f = transform[:6]
    to_lonlat = pyproj.Transformer.from_crs(crs, 4326, always_xy=True).transform
    return np.array(to_lonlat(a * columns + b * rows + c, d * columns + e * rows + f))


def around(crs, x, y, side):
    return {
        "crs": crs,
        "transform": rasterio.Affine(side, 0, x - 18 * side, 0, -side, y + 9 * side),
    }


PLACES = {
    "projected": UTM,
    "turned": {"transform": rasterio.Affine(8, 6, 500_000, 6, -8, 6_000_000)},
    "from Greenwich": around("EPSG:4326", 180, 0, 10),
    "another datum": around("EPSG:4269", 180, 0, 10),
    "date line": around("EPSG:32660", 833_900, 8e3, 99),
    "pole at a corner": around("EPSG:3413", 0, 0, 25e3),
    "pole in a cell": around("EPSG:3413", 9e3, -12e3, 25e3),
    "south pole": around("EPSG:3031", 12_500, 37_500, 25e3),
    "Ross Sea": around("EPSG:3031", 0, -1.1e6, 5e3),
    "the world": around("EPSG:3857", 0, 0, 20_037_508.342789244 / 18),
    "Pacific": around("EPSG:3832", 3e6, 0, 5e5),
    "past the edge": around("EPSG:3857", 1.9e7, 0, 5e5),
    "rotated pole": around(ROTATED, 0, 30, 3),
    "rotated world": around(ROTATED, 0, 0, 9),
}


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def written(name, table, shapes, system=""):
    write_outlines(table, shapes, system, Output(Path(name), Path(name)))
    with tempfile.TemporaryDirectory() as folder:  # under a name that pyogrio takes
        copy = shutil.copy(name, Path(folder, f"copy{Path(name).suffix}"))
        about, _, wkb, columns = pyogrio.raw.read(copy)
    return about, shapely.from_wkb(wkb), columns


def outlined(labels, name):
    numbers = np.unique(labels.data[labels.data > 0])[::-1]
    table = {"label": numbers, "unit": np.full(len(numbers), "m^2")}
    about, shapes, columns = written(name, table, *outlines_of(numbers, labels))
    assert [column.tolist() for column in columns] == [each.tolist() for each in table.values()]
    assert shapely.is_valid(shapes).all()
    return about["crs"], shapes, numbers


def assert_holding(shapes, numbers, labels, lon, lat):
    assert abs(shapely.bounds(shapes)).max() <= 180
    holding = shapely.intersects_xy(shapes[:, None, None], (lon + 180) % 360 - 180, lat)
    assert np.array_equal(holding, labels == numbers[:, None, None])


@pytest.mark.parametrize("labels", [LABELS, ~NOISE * 1, np.ones_like(LABELS)], ids="abc")
@pytest.mark.parametrize("place", PLACES)
def test_outlines_hold_their_cells_and_no_others(place, labels):
    save("map.tif", labels, "uint32", **PLACES[place])
    raster = record("map.tif")
    for name in ("a.gpkg", "a.geojson"):
        crs, shapes, numbers = outlined(raster, name)
        assert np.array_equal(read_shapes(Path(name), raster, Reading()).data, labels > 0)
    assert crs == "EPSG:4326"
    for step in (0.2, 0.8):
        assert_holding(shapes, numbers, labels, *in_lonlat(**UTM | PLACES[place], step=step))


@pytest.mark.parametrize("place", ["pole in a cell", "Ross Sea", "rotated world"])
@pytest.mark.parametrize("axes", ["yx", "xy"])
def test_a_curvilinear_grid(place, axes):
    lonlat = in_lonlat(**PLACES[place], step=0.5)
    labels = np.where(ndimage.binary_erosion(np.ones_like(NOISE), iterations=6), LABELS, 0)
    raster = RasterData(labels, Axes(axes), place=Place.of_lonlat(axes, lonlat))
    _, shapes, numbers = outlined(raster, "a.geojson")
    assert_holding(shapes, numbers, labels, *lonlat)
    assert np.array_equal(read_shapes(Path("a.geojson"), raster, Reading()).data, labels > 0)
    ends = [(2, 3), (9, 3)] if axes == "yx" else [(3, 2), (3, 9)]
    written("way.gpkg", {}, *placed(shapely.linestrings([ends]), raster))
    way = read_shapes(Path("way.gpkg"), raster, Reading()).data
    assert np.argwhere(way).tolist() == [[3, column] for column in range(2, 10)]


def outline_of(cells):
    """The slow reference: the union of the cells' squares, in its normal form."""
    y, x = cells.T
    polygons = shapely.get_parts(shapely.union_all(shapely.box(x, y, x + 1, y + 1)))
    return shapely.normalize(
        shapely.multipolygons(shapely.simplify(shapely.normalize(polygons), 0))
    )


@settings(max_examples=100)
@given(dice)
def test_outlines_are_the_valid_unions_of_their_cells(dice):
    slices = dice.pick([1, 1, 2])
    shape = (slices, *dice.rng.integers(slices, dice.pick([4, 12, 24]), 2).tolist())
    image = laid_out(dice.pattern(shape, dice.pick([2, 2, 3, 5])).astype("u1"), dice.pick(LAYOUTS))
    options = {"axes": (1, 2), "connectivity": dice.pick([1, 2]), "wrap": dice.pick([(), (), 2])}
    labels = fp.label(image, background=dice.pick([0, None]), **options)
    numbers = dice.rng.permutation(np.arange(1, labels.max() + 1))[dice.pick([0, 0, 2]) :]
    expected = [outline_of(np.argwhere(labels == each)[:, 1:]) for each in numbers]
    for build in BUILDS:
        raster = RasterData(laid_out(labels, dice.pick(LAYOUTS)), Axes("zyx"))
        with engine(build):
            shapes, _ = outlines_of(numbers, raster)
        assert shapely.is_valid(shapes).all()
        # So the rings are the same too, and have no corner where they go straight on.
        assert shapely.equals_exact(shapely.normalize(shapes), expected).all()


def test_more_outlines_than_16_bits_can_number():
    labels = np.arange(1, 257 * 256 + 1).reshape(257, 256)
    shapes, _ = outlines_of(labels.ravel(), RasterData(labels))
    y, x = np.indices(labels.shape).reshape(2, -1)
    assert np.array_equal(shapely.bounds(shapes).T, [x, y, x + 1, y + 1])


def test_outlines_of_slices_with_no_place():
    slices = np.stack([ring(1), ring(2).T])[:, None]
    crs, shapes, _ = outlined(RasterData(slices, Axes("tzyx")), "a.gpkg")
    assert (crs, shapely.bounds(shapes).tolist()) == (None, [[4, 4, 28, 28]] * 2)
    assert shapely.equals(outlined(RasterData(slices, Axes("tzyx")), "a.geojson")[1], shapes).all()
    with pytest.raises(ValueError, match="several slices"):
        outlined(RasterData(slices.clip(0, 1)[:, 0]), "a.gpkg")


@pytest.mark.parametrize("name", ["a.gpkg", "a.geojson"])
def test_no_pieces(name):
    save("map.tif", 0 * ring())
    shapes = outlines_of(np.arange(0), record("map.tif"))
    assert len(written(name, {"label": np.arange(0)}, *shapes)[1]) == 0


def test_a_map_whose_position_cannot_be_told():
    points = [GroundControlPoint(r, c, 10 + c, 50 - r) for r, c in ((0, 0), (0, 4), (3, 0))]
    save("map.tif", ring(), transform=None, crs="EPSG:4326", gcps=points)
    with pytest.raises(ValueError, match="only by control points"):
        outlined(record("map.tif"), "a.gpkg")
    place = replace(Place.of_map((32, 32), UTM["transform"], ""), unknown_system="homemade")
    with pytest.raises(ValueError, match="homemade"):
        outlined(RasterData(ring(), Axes("yx"), place=place), "a.gpkg")


def test_mars_is_not_in_wgs_84():
    save("map.tif", ring(), "uint8", crs="+proj=eqc +R=3396190")
    with pytest.raises(ValueError, match=r"WGS 84.*write a \.gpkg"):
        outlined(record("map.tif"), "a.geojson")
    assert "3396190" in outlined(record("map.tif"), "a.gpkg")[0]


def test_other_layers_are_not_written_over():
    save("a.gpkg", ring(), driver="GPKG", raster_table="heights")
    with pytest.raises(ValueError, match="other layers"):
        outlined(RasterData(ring()), "a.gpkg")


@pytest.mark.parametrize("stem", ["(1)", "a;b", "a!b#c", "gpkg", "été", "caf\udce9"])
def test_any_name_can_be_written_twice(stem):
    try:
        Path(stem).touch()
    except OSError:
        pytest.skip("this file system takes only UTF-8")
    for _ in range(2):
        assert len(outlined(RasterData(ring()), f"{stem}.gpkg")[1]) == 1
    assert listing() == [stem, f"{stem}.gpkg"]


@pytest.mark.parametrize("name", ["a.gpkg", "a.geojson"])
def test_columns_of_any_dtype(name):
    day = np.datetime64("2000-01-02T03", "h")
    table = {dtype: np.array([1], dtype) for dtype in ("?", "f2", ">f8", "u4", "u8", ">i2", "g")}
    table |= {"time": np.array([day]), "bytes": np.array([b"x"]), "file": np.array(["\udce9"])}
    shapes = np.array([shapely.box(0, 0, 1, 1)])
    assert [each[0] for each in written(name, table, shapes)[2]] == [*[1] * 7, day, "x", r"\udce9"]
    with pytest.raises(ValueError, match=f"column value holds {2**63}"):
        written(name, {"value": np.array([2**63], "u8")}, shapes)


def test_geojson_has_no_inf():
    with pytest.warns(Note, match="cannot hold inf"):
        found = written("a.geojson", {"max": np.array([np.inf, 1])}, shapely.box(0, 0, 1, [1, 2]))
    assert np.array_equal(found[2][0], [np.nan, 1], equal_nan=True)


def test_lines_are_cut_at_the_antimeridian():
    ways = shapely.linestrings([[(8.0e5, 1e4), (8.1e5, 1e4)], [(8.3e5, 1e4), (8.4e5, 1e4)]])
    assert written("a.gpkg", {}, ways, "EPSG:32660")[0]["geometry_type"] == "LineString"
    moved = reprojected(np.array([*ways, None]), "EPSG:32660", "EPSG:4326")
    shapes = written("a.geojson", {}, moved, "EPSG:4326")[1]
    assert shapely.get_num_geometries(shapes).tolist() == [1, 2, 0]
    assert shapely.length(shapes[:2]) == pytest.approx(0.09, rel=0.01)
