"""An output has all that was true of its input, and nothing of the file that it replaces."""

import base64
import os
import re
from pathlib import Path

import numpy as np
import pytest
import rasterio
import rasterio.shutil
import tifffile
from maps import TILES, UTM, as_xml, cells, contents, listing, mosaic, record, ring, save
from PIL import Image, ImageCms

import floodplane as fp
from floodplane._io.drafts import Drafts

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")

GEO_TAGS = [(33550, "d", 3, (10, 10, 0)), (33922, "d", 6, (0, 0, 0, 5, 5, 0))]
WORLD = "2\n0\n0\n-2\n101\n199\n"
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
AUX = """<PAMDataset><SRS>EPSG:4326</SRS><GeoTransform>0,1,0,50,0,-1</GeoTransform>
<PAMRasterBand band="1"><NoDataValue>7</NoDataValue>
<Metadata><MDI key="STATISTICS_MEAN">5</MDI></Metadata></PAMRasterBand></PAMDataset>"""
TABLE = """<GDALRasterAttributeTable><FieldDefn index="0"><Name>Count</Name><Type>0</Type>
<Usage>1</Usage></FieldDefn><Row index="0"><F>464</F></Row></GDALRasterAttributeTable>"""


def described(name="in.tif", **options):
    """A map that says all it can of its values."""
    save("part.tif", ring(), "uint8")
    band = (
        '<Metadata><MDI key="bidx">a</MDI><MDI key="ns">b</MDI></Metadata><UnitType>ft</UnitType>'
        "<Description>cover</Description><NoDataValue>9</NoDataValue><Scale>2</Scale>"
        "<CategoryNames><Category>sea</Category><Category>forêt</Category></CategoryNames>"
    )
    mosaic("in.vrt", ["part.tif"], (32, 32), band=band.replace("ê", "&#234;"))
    rasterio.shutil.copy("in.vrt", "first.tif")
    with rasterio.open("first.tif", "r+") as file:
        file.update_tags(survey="2020", units="ft")
        file.update_tags(ns="IMAGERY", SATELLITEID="X")
        file.update_tags(1, ns="own", a="<&>")
    options |= {"compress": "lzw", "predictor": 2, "copy_src_mdd": True}
    rasterio.shutil.copy("first.tif", name, **options)


def coloured(name):
    table = {1: (0, 99, 0, 255)}
    save(name, ring(), "uint8", lambda file: file.write_colormap(1, table), photometric="palette")


def with_profile(name):
    icc = base64.b64encode(PROFILE).decode()
    save(name, [ring()] * 3, "uint8", source_icc_profile=icc)


KINDS = {
    "tags and categories": described,
    "colour table": coloured,
    "grey and alpha": lambda name: save(name, [ring()] * 2, "uint8", alpha="YES"),
    "described, in tiles": lambda name: described(name, copy_src_overviews=True, **TILES),
    "ICC profile": with_profile,
    "odd system": lambda name: save(name, ring(), crs="+proj=healpix +ellps=WGS84"),
    "white is zero": lambda name: save(name, ring(), "uint8", photometric="MINISWHITE"),
    "one bit": lambda name: save(name, ring(), "uint8", nbits=1, compress="CCITTFAX4"),
    "premultiplied": lambda name: save(name, [ring()] * 4, "uint8", alpha="PREMULTIPLIED"),
    "four bands": lambda name: save(name, [ring()] * 4, "uint8", photometric="MINISBLACK"),
    "planes": lambda name: save(name, [ring()] * 3, "int16", interleave="band", **TILES),
    "CMYK": lambda name: save(name, [ring()] * 4, "uint8", photometric="CMYK"),
    "Lab": lambda name: save(name, [ring()] * 3, "uint8", photometric="CIELAB"),
    "LERC": lambda name: save(name, ring(), compress="LERC_ZSTD"),
    "signed bytes": lambda name: save(name, ring(), "int8", nodata=-128),
    "cloud-optimised": lambda name: save(name, np.kron(ring(), np.ones((1, 40))), driver="COG"),
}


@pytest.mark.parametrize("kind", KINDS)
def test_all_is_kept(cli, kind):
    KINDS[kind]("in.tif")
    assert "note" not in cli("holes in.tif -o out.tif").err
    assert as_xml("out.tif") == as_xml("in.tif")
    with tifffile.TiffFile("in.tif") as before, tifffile.TiffFile("out.tif") as after:
        for name in ("photometric", "extrasamples", "bitspersample", "predictor", "chunks"):
            assert getattr(after.pages[0], name) == getattr(before.pages[0], name), name
    with rasterio.open("GTIFF_RAW:in.tif") as before, rasterio.open("GTIFF_RAW:out.tif") as after:
        changed = (before.read() != after.read()).any(axis=0)
        assert changed.sum() == changed.shape[1] // 2


def test_an_icc_profile_goes_into_a_picture(cli):
    with_profile("in.tif")
    cli("holes in.tif -o out.png")
    with Image.open("out.png") as picture:
        assert picture.info["icc_profile"] == PROFILE


def test_what_is_not_kept_is_named(cli):
    described()
    assert "category names" in cli("holes in.tif -o out.npy").err
    assert "category names" in cli("holes in.tif -o out.asc").err
    mosaic("table.vrt", ["part.tif"], (32, 32), band=TABLE)
    cli("holes table.vrt -o out.tif")
    assert "<F>464</F>" not in as_xml("out.tif")  # a count of the old cells
    tags = '<Metadata domain="own"><MDI key="ns">1</MDI><MDI key="b">1</MDI></Metadata>'
    mosaic("tags.vrt", ["part.tif"], (32, 32), band=tags)
    assert "the input's tag ns\n" in cli("holes tags.vrt -o out.tif").err


@pytest.mark.parametrize("marker", [-(2**63), 2**63 - 1, 2**64 - 1])
def test_nodata_of_64_bits(cli, marker):
    grid = ring().astype("u8" if marker >= 2**63 else "i8")
    grid[:, :2], grid[0, 2] = marker, marker - 1 if marker > 0 else marker + 1
    tifffile.imwrite("in.tif", grid, extratags=[(42113, "s", 0, str(marker)), *GEO_TAGS])
    assert cli.cells("flood in.tif --at 11,11 --boundary 7") == 32 * 30
    cli("fill in.tif -o out.tif --at 11,11 --value 1")
    with rasterio.open("out.tif") as file:
        assert np.count_nonzero(file.read_masks(1) == 0) == 64


def test_cells_are_widened_only_if_they_must_be(cli):
    KINDS["one bit"]("in.tif")
    assert "widened" in cli("fill in.tif -o out.tif --at 11,11 --value 2").err
    assert cells("out.tif")[11, 11] == 2


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("dtype", "nodata"), [("u1", None), ("i8", None), ("f4", np.nan)])
def test_a_new_quantity_keeps_only_the_place(cli, kind, dtype, nodata):
    KINDS[kind]("in.tif")
    raster, missing = fp.open("in.tif"), record("in.tif").missing
    values = np.arange(np.prod(raster.shape[:2])).reshape(raster.shape[:2]).astype(dtype)
    missing = False if missing is None else missing
    raster.with_values(np.ma.MaskedArray(values, missing) if nodata else values).save("out.tif")
    with rasterio.open("in.tif") as before, rasterio.open("out.tif") as after:
        assert (after.crs, after.transform) == (before.crs, before.transform)
        valid = before.dataset_mask() > (0 if nodata else -1)
        assert np.array_equal(after.read(1)[valid], values[valid])
        assert str(after.nodata) == str(nodata)
        assert set(after.tags()) <= {"AREA_OR_POINT"}
    words = "Categ|ColorTable|COLOR_PRO|IMAGERY|UnitType|Scale>|Descr|bidx|MINISWHITE"
    assert not re.search(words, as_xml("out.tif"))


def test_applied_scaling_is_not_applied_again(cli):
    described()
    fp.Raster(record("in.tif").real()).save("out.tif")
    with rasterio.open("out.tif") as file:
        assert (file.scales, file.units, np.nanmax(file.read(1))) == ((1,), ("ft",), 2)


@pytest.mark.parametrize("name", ["geo.tif", "plain.tif", "plain.png"])
def test_the_old_files_sidecars_go_with_it(cli, name):
    if name == "geo.tif":
        save(name, ring(), "uint8")
    else:
        Image.fromarray(ring().astype("u1")).save(name)
    old = Path(name).with_stem("old")
    cli("holes", name, "-o", old)
    clean = as_xml(old.name)
    Path(f"{old}.aux.xml").write_text(AUX)
    for ending in ("msk", "ovr", "OVR"):
        save(f"{old}.{ending}", np.zeros((16, 16)), "uint8")
    for ending in (".wld", ".pgw" if "png" in name else ".TFW"):
        old.with_suffix(ending).write_text(WORLD)
    assert cli("holes", name, "-o", old).err.count("\n") == 1
    assert (listing(), as_xml(old.name)) == (sorted([name, old.name]), clean)


def test_sidecars_that_may_be_another_files_stay(cli):
    Image.new("L", (8, 8)).save("scan.jpg")
    Path("scan.wld").write_text(WORLD)
    Path("scan.png.aux.xml").write_text(AUX)
    for _ in range(2):
        said = cli("flood scan.jpg --at 0,0 -o scan.png").err
        assert "not kept in PNG: the input's cell size and position" in said
        assert "scan.jpg may need it" in said
        assert listing() == ["scan.jpg", "scan.png", "scan.wld"]
    save("dem.tif", ring())
    Path("dem.shp").touch()
    Path("dem.prj").write_text("another system")
    before = contents()
    assert "another dem.prj than dem.shp" in cli.refusal("holes dem.tif -o dem.asc")
    assert contents() == before


@pytest.mark.parametrize("output", ["in.png", "out.png"])
def test_a_picture_takes_its_sidecars_along(cli, output):
    Image.fromarray(ring().astype("u1")).save("in.png")
    Path("in.pgw").write_text(WORLD)
    Path("in.png.aux.xml").write_text(AUX.replace("GeoTransform", "Other"))
    cli("holes in.png -o", output)
    with rasterio.open(output) as file:
        assert (file.transform.c, file.crs, file.nodata, file.tags(1)) == (100, "EPSG:4326", 7, {})
    cli("flood in.png --at 0,0 -o", output)
    with rasterio.open(output) as file:
        assert (file.transform.c, file.crs, file.nodata) == (100, "EPSG:4326", None)


def test_a_tiff_keeps_its_world_file(cli):
    tifffile.imwrite("in.tif", ring().astype("u1"))
    Path("in.tfw").write_text(WORLD)
    for output in ("out", "in"):
        cli(f"holes in.tif -o {output}.tif")
        assert np.loadtxt(f"{output}.tfw").tolist() == [2, 0, 0, -2, 101, 199]


@pytest.mark.skipif(os.name != "posix", reason="needs symbolic links")
def test_sidecars_lie_beside_a_link_and_its_target(cli):
    KINDS["odd system"]("odd.tif")
    save("usual.tif", ring())
    Path("store").mkdir()
    Path("link.tif").symlink_to("store/blob.tif")
    for source in ("odd.tif", "usual.tif"):
        cli("holes", source, "-o link.tif")
        for name in ("link.tif", "store/blob.tif"):
            with rasterio.open(source) as before, rasterio.open(name) as after:
                assert after.crs == before.crs


def test_whatever_is_beside_a_draft_is_kept(cli):
    Path("a.raw").write_text("old")
    with Drafts() as drafts:
        draft = drafts.add(Path("a.nhdr")).draft
        draft.write_text("header")
        draft.with_suffix(".raw").write_text("cells")
    assert contents() == {"a.nhdr": b"header", "a.raw": b"cells"}


def test_a_failed_rename_puts_the_old_sidecars_back(cli, monkeypatch):
    KINDS["odd system"]("in.tif")
    save("old.tif", ring(), **UTM)
    Path("old.tif.aux.xml").write_text(AUX)
    Path("old.tfw").write_text(WORLD)
    before, rename = contents(), Path.replace

    def refuse(draft, target):
        if draft.suffix == ".tif":
            raise OSError(16, "it is in use")
        rename(draft, target)

    monkeypatch.setattr(Path, "replace", refuse)
    assert "old.tif: it is in use" in cli.refusal("holes in.tif -o old.tif --preview look.png")
    assert contents() == before
