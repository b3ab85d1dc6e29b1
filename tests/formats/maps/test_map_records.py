"""What a map declares is in its records, and a map is written from them."""

import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import rasterio
import tifffile
from maps import TILES, UTM, as_xml, cells, listing, mosaic, record, ring, save
from PIL import Image

import floodplane as fp
from floodplane._errors import Note
from floodplane._io.formats.gdal.datasets import Dataset
from floodplane._io.registry import format_of
from floodplane._raster.place import Place
from floodplane._raster.raster_data import RasterData
from floodplane._raster.records import Axes, Coding
from floodplane._raster.source import Source

GEO_TAGS = [(33550, "d", 3, (10, 10, 0)), (33922, "d", 6, (0, 0, 0, 5, 5, 0))]
COLUMN = '<FieldDefn index="{}"><Name>{}</Name><Type>0</Type><Usage>{}</Usage></FieldDefn>'
TABLE = (
    f"<GDALRasterAttributeTable>{COLUMN.format(0, 'n', 1)}{COLUMN.format(1, 'Value', 5)}"
    '<Row index="0"><F>464</F><F>77</F></Row></GDALRasterAttributeTable>'
)
GRID = np.arange(12, dtype="i2").reshape(3, 4)


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    warnings.simplefilter("error", Note)


def aux(name, band="", rest=""):
    text = f'<PAMDataset>{rest}<PAMRasterBand band="1">{band}</PAMRasterBand></PAMDataset>'
    Path(f"{name}.aux.xml").write_text(text)


def of_a_dataset(data, roles, unit="degree", system="", **coding):
    """Columns from 10 in steps of 2, and rows from 50 northwards in steps of 1."""
    axes = "".join(role for role in roles if role in "xy")
    shape, sides, start = zip(*({"x": (4, 2, 10), "y": (3, 1, 50)}[a] for a in axes), strict=True)
    place = replace(Place.of_sides(axes, shape, sides, [unit] * 2, np.array(start)), system=system)
    source = Source(format=format_of(Path("a.nc")))
    return fp.Raster(RasterData(data, Axes(roles), Coding(**coding), place, source=source))


def test_each_band_has_its_own_numbers():
    def describe(file):
        file.scales, file.offsets, file.units = (0.5, 2), (0, 1), ("metre", "K")

    save("in.tif", [GRID] * 2, "int16", describe, nodata=3)
    raster = fp.open("in.tif")
    assert raster.dims == ("y", "x", "band")
    assert [raster.channel(c).values[0].tolist() for c in (0, 1)] == [
        [0, 0.5, 1, None],
        [1, 3, 5, None],
    ]
    assert [band.unit for band in record("in.tif").coding.bands] == ["m", "K"]
    raster.save("out.tif")
    assert as_xml("out.tif") == as_xml("in.tif")


def test_heights_take_the_systems_unit():
    save("in.tif", GRID, crs="EPSG:2263+6360")
    assert record("in.tif").coding.unit == "us-ft"


def test_only_a_mask_band_or_a_near_marker_is_a_mask():
    save("exact.tif", [[1, -9999]], nodata=-9999)
    save("near.tif", [[1, -9999, -9999.001]], nodata=-9999)
    assert record("exact.tif").mask is None
    assert fp.open("near.tif").values.tolist() == [[1, None, None]]
    fp.open("near.tif").save("out.tif")
    assert as_xml("out.tif") == as_xml("near.tif")
    fp.Raster(replace(record("exact.tif"), mask=np.array([[True, False]]))).save("out.tif")
    with rasterio.open("out.tif") as file:
        assert not file.read_masks().any()


def test_a_new_quantity_takes_no_tags():
    def describe(file):
        file.update_tags(AREA_OR_POINT="Point", owner="SECRET", TIFFTAG_ARTIST="SECRET")
        file.descriptions = ["SECRET"]

    save("in.tif", GRID, then=describe, transform=rasterio.Affine(0.1, 0, 1 / 3, 0, -0.7, 1 / 7))
    (fp.open("in.tif") > 3).save("out.tif")
    assert (b"SECRET" in Path("out.tif").read_bytes(), listing()) == (False, ["in.tif", "out.tif"])
    with rasterio.open("in.tif") as before, rasterio.open("out.tif") as after:
        assert (after.transform, after.tags()) == (before.transform, {"AREA_OR_POINT": "Point"})


@pytest.mark.parametrize("lost", ["Make", "65000", "trailing data", "aux.xml", "vat.dbf"])
def test_what_gdal_does_not_carry(lost):
    tags = {"Make": [(271, "s", 0, "maker")], "65000": [(65000, "s", 0, "own")]}.get(lost, [])
    tifffile.imwrite("in.tif", GRID, extratags=GEO_TAGS + tags)
    with Path("in.tif").open("ab") as file:
        file.write(b"more" * 99 * (lost == "trailing data"))
    if "." in lost:
        Path(f"in.tif.{lost}").write_text("<PAMDataset><Own/></PAMDataset>")
    with pytest.raises(ValueError, match=f"{lost} would be lost"):
        fp.open("in.tif").save("in.tif")
    with pytest.warns(Note, match=lost):
        fp.open("in.tif").save("out.tif")
    (fp.open("in.tif") > 3).save("out.tif")


@pytest.mark.parametrize("name", ["a.tif", "a.png"])
def test_counts_leave_an_attribute_table(name):
    save(name, GRID, "uint8") if name == "a.tif" else Image.new("L", (4, 3)).save(name)
    aux(name, TABLE)
    fp.open(name).save(name)
    text = as_xml(name)
    assert ("<F>77</F>" in text, "<F>464" in text, text.count("<FieldDefn")) == (True, False, 1)


@pytest.mark.parametrize("name", ["out.tif", "out.asc"])
@pytest.mark.parametrize("roles", ["yx", "xy", "tzyx", "xty"])
def test_a_dataset_is_placed_rightly(name, roles):
    data = GRID.T if roles.index("x") < roles.index("y") else GRID
    data = np.expand_dims(data, [axis for axis, role in enumerate(roles) if role in "tz"])
    of_a_dataset(data.astype(">i2"), roles, nodata=(1, 2), valid=(0, 10)).save(name)
    with rasterio.open(name) as file:
        found = file.sample([(x, y) for y in (50, 51, 52) for x in (10, 12, 14, 16)])
        assert [cell[0] for cell in found] == [0, 1, 1, *range(3, 11), 1]
        assert (file.nodata, file.crs.to_dict()["datum"]) == (1, "WGS84")
    assert record(name).place.unit == "degree"


def test_a_series_becomes_bands():
    series = np.stack([GRID, -GRID])
    of_a_dataset(series, "tyx").save("out.tif")
    with rasterio.open("out.tif") as file:
        assert np.array_equal(file.read(), series[:, ::-1])
    with pytest.raises(ValueError, match="rows, columns and bands"):
        of_a_dataset(np.stack([series] * 2), "tzyx").save("out.tif")


@pytest.mark.parametrize("name", ["out.tif", "out.asc"])
def test_coordinates_in_kilometres(name):
    of_a_dataset(GRID, "yx", "km", UTM["crs"]).save(name)
    with rasterio.open(name) as file:
        assert (file.res, file.bounds.left) == ((2000, 1000), 9000)
    of_a_dataset(GRID, "yx", "km").save(name)
    assert (fp.open(name).spacing, fp.open(name).unit) == ((1, 2), "km")


def test_a_pictures_sidecar_is_honoured_and_kept():
    Image.fromarray(GRID.astype("u1")).save("a.png")
    rest = '<GeoTransform>5,1,0,9,0,-1</GeoTransform><Metadata><MDI key="A">SECRET</MDI></Metadata>'
    aux("a.png", "<NoDataValue>1</NoDataValue><Scale>0.5</Scale>", rest)
    assert fp.open("a.png").values[0].tolist() == [0, None, 1, 1.5]
    before = as_xml("a.png")
    fp.open("a.png").save("a.png")
    assert as_xml("a.png") == before
    (fp.open("a.png") > 1).save("mask.png")
    with rasterio.open("mask.png") as file:
        assert (file.transform.c, file.nodata, file.scales, file.tags()) == (5, None, (1,), {})


@pytest.mark.parametrize("ending", ["ovr", "aux.xml"])
def test_a_pictures_other_sidecars_are_a_loss(ending):
    Image.new("L", (4, 3)).save("a.png")
    Path(f"a.png.{ending}").write_text("<")
    with pytest.raises(ValueError, match=f"a.png.{ending} would be lost"):
        fp.open("a.png").save("a.png")


def test_a_mosaic_is_not_opened_for_every_block(monkeypatch):
    save("part.tif", ring(), "uint8")
    mosaic("in.vrt", ["part.tif"] * 8, (32, 32))
    monkeypatch.setattr("floodplane._io.opening.LARGEST_LOADED", 0)
    raster, names = fp.open("in.vrt"), []

    def counted(name, **options):
        names.append(name)
        return Dataset(name, **options)

    monkeypatch.setattr("floodplane._io.formats.gdal.cells.Dataset", counted)
    for start in range(0, 256, 32):
        assert np.array_equal(raster[:, start : start + 32], ring())
    assert len(names) == 1
    raster.save("out.tif")
    assert cells("out.tif").sum() == 8 * ring().sum()


@pytest.mark.parametrize("tiled", [True, False])
def test_a_large_map_is_stored_as_a_small_one_is(tiled):
    def describe(file):
        file.update_tags(1, own="tag")
        file.write_mask(np.tri(1100, dtype=bool))

    save("in.tif", np.tri(1100), then=describe, compress="deflate", predictor=3, tiled=tiled)
    fp.open("in.tif").save("out.tif")
    assert as_xml("out.tif") == as_xml("in.tif")
    assert np.array_equal(cells("out.tif"), np.tri(1100))


@pytest.mark.parametrize("streams", [False, True])
@pytest.mark.parametrize("bands", [1, 3])
@pytest.mark.parametrize(
    ("dtype", "options"),
    [
        ("uint8", {}),
        ("int16", {"compress": "lzw", "predictor": 2, **TILES}),
        ("float32", {"compress": "zstd", "predictor": 3}),
        ("int16", {"predictor": 2, "interleave": "band", **TILES}),
        ("uint16", {"predictor": 2, "blockysize": 7, "bigtiff": "yes"}),
        ("float32", {"predictor": 3, **TILES}),
        ("float32", {"predictor": 2, "then": lambda file: file.build_overviews([2])}),
        ("float64", {"predictor": 3, "interleave": "band", "endianness": "big"}),
    ],
)
def test_tiles_that_we_compress_are_read_as_gdals_own(monkeypatch, dtype, options, bands, streams):
    monkeypatch.setattr("floodplane._io.formats.gdal.geotiff.QUICK_BYTES", 0)
    monkeypatch.setattr("floodplane._io.formats.gdal.datasets.STRIP_CELLS", 1000)
    if streams:
        monkeypatch.setattr("floodplane._io.opening.LARGEST_LOADED", 0)
        monkeypatch.setattr("floodplane._chunked.lazy.BLOCK_BYTES", 5000)
    values = (200 * np.random.default_rng(0).random((bands, 75, 83))).astype(dtype)
    save("in.tif", values, dtype, **{"compress": "deflate"} | options)
    with rasterio.open("in.tif") as file:
        if not np.array_equal(file.read(), values):  # big-endian floats, in the wheel for Windows
            pytest.skip("this build of GDAL misreads the file that it has written")
    fp.open("in.tif").save("out.tif")
    assert as_xml("out.tif") == as_xml("in.tif")
    with rasterio.open("out.tif") as file:
        assert np.array_equal(file.read(), values)
    assert np.array_equal(tifffile.imread("out.tif"), tifffile.imread("in.tif"))


def test_a_photos_mask_overrules_its_marker():
    save("in.tif", [GRID] * 3, "uint8", lambda file: file.write_mask(GRID != 5), nodata=0)
    assert np.array_equal(fp.open("in.tif").values.mask[..., 0], GRID == 5)
    fp.open("in.tif").save("out.tif")
    assert as_xml("out.tif") == as_xml("in.tif")


def test_a_long_series_of_a_small_map_is_not_padded():
    of_a_dataset(np.stack([GRID] * 99), "tyx").save("out.tif")
    with rasterio.open("out.tif") as file:
        assert (file.count, file.block_shapes[0]) == (99, (16, 16))
    with pytest.raises(ValueError, match="at most 65,535 bands"):
        of_a_dataset(np.broadcast_to(GRID, (65_536, 3, 4)), "tyx").save("out.tif")
