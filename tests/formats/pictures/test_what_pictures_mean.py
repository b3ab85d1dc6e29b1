"""Stains, numbered pages and our own masks are read as their makers meant them."""

import io
import logging
import re
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import SimpleITK
import tifffile
import xarray
from PIL import Image, ImageFile, ImageOps

import floodplane as fp
from floodplane._io.contract import Reading
from floodplane._io.opening import read
from floodplane._io.preview import as_png
from floodplane._io.saving import save
from floodplane._raster.orientation import turned_like
from floodplane._raster.place import Place
from floodplane._raster.raster_data import RasterData
from floodplane._raster.records import Axes
from floodplane._raster.source import Source

pytestmark = pytest.mark.usefixtures("cli")

SPOT = np.pad(np.full((2, 2), 200, "u1"), (1, 5))
RAMP = np.arange(256)[:, None]


def save_with_table(table):
    colormap = (np.round(table).T * 257).astype("u2")
    tifffile.imwrite("a.tif", SPOT, photometric="palette", colormap=colormap, metadata=None)
    return colormap


@pytest.mark.parametrize(
    "table",
    [
        RAMP * [0, 1, 0],
        RAMP * [1, 0.6, 0],
        RAMP * [1, 1, 1],
        255 - RAMP * [1, 1, 1],
        255 - RAMP * [1, 0, 1],
        (RAMP * [3, 0, 3]).clip(0, 255),
    ],
    ids=["green", "orange", "grey", "inverted", "white to green", "brightened"],
)
def test_a_table_of_one_hue_only_shows_counts(cli, table):
    colormap = save_with_table(table)
    assert cli.cells("label a.tif --above 199") == 4
    assert cli.report("extrema a.tif --height 50")["pieces"] == 1
    cli("fill a.tif -o a.tif --at 1,1 --value 77")
    with tifffile.TiffFile("a.tif") as file:
        assert np.array_equal(file.pages[0].colormap, colormap)
        assert np.array_equal(file.asarray(), np.where(SPOT, 77, 0))


@pytest.mark.parametrize(
    "table",
    [(RAMP > 0) * [255, 0, 0], RAMP * [1, 0, -1] + [0, 0, 255], RAMP * 37 % 256 * [1, 1, 1]],
    ids=["two colours", "two hues", "shuffled"],
)
def test_any_other_table_is_a_palette(table):
    save_with_table(table)
    assert read(Path("a.tif"), Reading()).colors.model == "palette"


def save_rgb(dtype, lines, **options):
    data = np.stack([SPOT, SPOT[::-1], SPOT[:, ::-1]], -1).astype(dtype)
    description = "\n".join(["ImageJ=1.54f", *lines.split()])
    if options:
        data = np.moveaxis(data, -1, 0)
    tifffile.imwrite(
        "a.tif", data, photometric="rgb", metadata=None, description=description, **options
    )


@pytest.mark.parametrize("options", [{}, {"planarconfig": "separate"}])
@pytest.mark.parametrize(
    ("dtype", "lines"), [("u1", "channels=3 mode=composite"), ("u2", "images=3 channels=3")]
)
def test_a_composites_samples_are_stains(cli, dtype, lines, options):
    save_rgb(dtype, lines, **options)
    assert "--channel" in cli.refusal("label a.tif --above 100 --json")
    assert cli.cells("label a.tif --above 100 --channel 1") == 4
    assert cli.cells("label a.tif --above 100 --each-channel -o labels.tif") == 12
    assert cli.cells("label labels.tif --each-channel") == 12
    cli("fill a.tif -o a.tif --channel 0 --at 1,1 --value 0")
    assert cli.cells("label a.tif --above 100 --each-channel") == 8


def test_bio_formats_counts_the_samples_of_a_page_as_images(cli):
    save_rgb("u1", "hyperstack=true images=3 channels=3 slices=1 frames=1")
    cli("fill a.tif -o a.tif --at 1,1 --value white")
    assert fp.open("a.tif").dims == ("y", "x", "channel")
    assert tifffile.imread("a.tif", key=0)[1, 1].tolist() == [255, 255, 255]


def test_the_numbered_pages_of_itk_are_a_volume(cli):
    SimpleITK.WriteImage(SimpleITK.GetImageFromArray(np.stack([SPOT] * 5)), "a.tif")
    cli("fill a.tif -o edit.tif --at 0,1,1 --value 9")
    cli("label a.tif -o labels.tif")
    for name in "a.tif", "edit.tif", "labels.tif":
        assert cli.report("label", name)["pieces"] == 1


def save_numbered(page):
    with tifffile.TiffWriter("a.tif") as file:
        for n in range(5):
            file.write(page, metadata=None, extratags=[(297, "H", 2, (n, 5))])


def test_numbered_pages_of_one_bit_stay_a_document(cli):
    save_numbered(SPOT > 0)
    cli("fill a.tif -o red.tif --at 0,1,1 --value red")
    cli("label a.tif -o labels.tif")
    assert [cli.report("label", name)["pieces"] for name in ("a.tif", "labels.tif")] == [5, 5]
    assert read(Path("red.tif"), Reading()).series_axes == (0,)


@pytest.mark.parametrize(("axes", "pieces"), [("0,1,2", 1), ("1,2", 5)])
def test_other_numbered_pages_need_their_axes(cli, axes, pieces):
    save_numbered(SPOT)
    assert fp.open("a.tif").dims == ("page", "y", "x")
    assert f"--axes {axes}" in cli.refusal("label a.tif --json")
    assert cli.report("label a.tif -o labels.tif --axes", axes)["pieces"] == pieces
    cli("remove-small a.tif -o edit.tif --max-size 1 --axes", axes)
    assert np.array_equal(tifffile.imread("edit.tif"), [SPOT] * 5)
    assert [cli.report("label", name)["pieces"] for name in ("labels.tif", "edit.tif")] == [
        pieces
    ] * 2


def test_the_frames_of_scanimage():
    data = np.stack([SPOT] * 12).astype("i2")
    with tifffile.TiffWriter("a.tif") as file:
        for page in data:
            file.write(page, metadata=None, description="state.configPath=''", contiguous=False)
    assert np.array_equal(fp.open("a.tif"), data)


def test_distances_open_in_imagej(cli):
    tifffile.imwrite("a.tif", np.stack([SPOT] * 5), imagej=True, metadata={"axes": "ZYX"})
    cli("distance a.tif -o far.tif --at 0,7,7 --connectivity 26")
    far = tifffile.imread("far.tif")
    assert (far.dtype, far[1, 6, 6]) == ("f4", np.float32(3**0.5))


def test_a_unit_stays_on_its_line_of_imagejs_description():
    cells = xarray.DataArray(np.stack([SPOT] * 5), dims=("z", "y", "x"), name="v")
    cells.assign_attrs(units="m\nframes=9").to_netcdf("a.nc")
    with warnings.catch_warnings(action="ignore"):
        fp.open("a.nc").save("a.tif")
    with tifffile.TiffFile("a.tif") as file:
        assert "frames" not in file.imagej_metadata


@pytest.mark.parametrize("suffix", ["png", "gif", "bmp", "pgm", "ppm", "webp", "tif"])
def test_our_own_mask_is_not_taken_for_paper(cli, suffix):
    white = np.pad(SPOT == 0, 1, constant_values=True)
    np.save("a.npy", white)
    Image.fromarray(white * np.uint8(255)).save(f"paper.{suffix}", lossless=True)
    fp.open("a.npy").save(f"mask.{suffix}")
    for name in f"again.{suffix}", "again.png":
        assert (
            "note"
            not in cli(f"remove-small mask.{suffix} --max-size 1 --background 0 -o", name).err
        )
        assert cli.cells("label", name) == white.sum()
    with Image.open(f"mask.{suffix}") as image:
        assert np.array_equal(np.asarray(image.convert("L")) > 0, white)
    assert "--background" in cli.refusal(f"label paper.{suffix} --json")


@pytest.mark.parametrize("orientation", range(1, 9))
def test_an_upright_picture_is_turned_as_another_is_stored(orientation):
    stored, exif = np.arange(12, dtype="u1").reshape(3, 4), Image.Exif()
    exif[274] = orientation
    Image.fromarray(stored).save("a.png", exif=exif)
    with Image.open("a.png") as image:
        ImageOps.exif_transpose(image).save("upright.bmp")
    assert np.array_equal(
        turned_like(read(Path("upright.bmp"), Reading()), orientation).data, stored
    )


@pytest.mark.parametrize("suffix", ["jpg", "gif", "bmp", "webp"])
def test_pillows_settings_do_not_matter(monkeypatch, suffix):
    Image.fromarray(np.random.default_rng(0).integers(256, size=(40, 40), dtype="u1")).save(
        name := f"a.{suffix}"
    )
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 10)
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", True)
    assert fp.open(name).shape[:2] == (40, 40)
    Path(name).write_bytes(Path(name).read_bytes()[:-50])
    with pytest.raises(ValueError, match="cut off"):
        fp.open(name)


def test_a_cut_off_stack_is_refused_though_logging_is_off(request):
    with tifffile.TiffWriter("a.tif") as file:
        for _ in range(3):
            file.write(SPOT, metadata=None, contiguous=False)
    with tifffile.TiffFile("a.tif") as file:
        end = file.pages[2].offset
    Path("a.tif").write_bytes(Path("a.tif").read_bytes()[:end])
    logging.disable()
    request.addfinalizer(lambda: logging.disable(logging.NOTSET))
    with pytest.raises(ValueError, match="cut off"):
        fp.open("a.tif")


@pytest.mark.parametrize("stem", ["a@b", "[a] %d", "\u00e4 \u00b5"])
@pytest.mark.parametrize("suffix", ["tif", "ome.tif", "png"])
def test_odd_names(stem, suffix):
    np.save("a.npy", SPOT)
    fp.open("a.npy").save(name := f"{stem}.{suffix}")
    assert np.array_equal(fp.open(name), SPOT)


def test_a_mask_of_one_channel_keeps_the_doubt_of_numbered_pages():
    save_numbered(np.dstack([SPOT] * 3))
    (fp.open("a.tif").channel(0) > 0).save("mask.tif")
    assert fp.open("mask.tif").dims == ("page", "y", "x")


def patch_tags(**values):
    with tifffile.TiffFile("a.tif", mode="r+") as file:
        for name, value in values.items():
            file.pages[0].tags[name].overwrite(value)


def test_the_alpha_of_corel_draw():
    tifffile.imwrite("a.tif", np.dstack([SPOT] * 2), extrasamples=[2], metadata=None)
    patch_tags(ExtraSamples=999)
    fp.open("a.tif").save("b.tif")
    with Image.open("b.tif") as image:
        assert image.mode == "LA"


def test_a_palette_with_alpha():
    image = Image.frombytes("PA", SPOT.shape, np.dstack([SPOT, SPOT.T[::-1]]).tobytes())
    image.putpalette((RAMP * [7, 11, 13] % 256).astype("u1").tobytes())
    image.save("a.tif")
    fp.open("a.tif").save("b.tif")
    with Image.open("b.tif") as written:
        assert np.array_equal(written, image.convert("RGBA"))


def test_an_ome_tiff_that_was_renamed():
    tifffile.imwrite("a.tif", np.stack([SPOT] * 5), ome=True, metadata={"axes": "TYX"})
    xml = re.sub(' UUID="[^"]*"', "", tifffile.tiffcomment("a.tif"))
    link = r'\1><UUID FileName="old.ome.tif">urn:uuid:1</UUID></TiffData>'
    tifffile.tiffcomment("a.tif", re.sub("(<TiffData[^/]*)/>", link, xml))
    assert fp.open("a.tif").dims == ("time", "y", "x")


def test_a_crop_of_a_stack_keeps_its_position():
    details = {"axes": "ZYX", "unit": "um", "spacing": 3}
    tifffile.imwrite(
        "a.tif", np.stack([SPOT] * 5), imagej=True, resolution=(2, 4), metadata=details
    )
    whole, box = read(Path("a.tif"), Reading()), np.s_[1:4, 2:8, 3:8]
    place, source = whole.place.cropped(box), Source(is_crop=True)
    save(replace(whole, data=whole.data[box], place=place, source=source), "crop.tif")
    with tifffile.TiffFile("crop.tif") as file:
        assert [file.imagej_metadata[f"{axis}origin"] for axis in "zyx"] == [-1, -2, -3]
    assert fp.open("crop.tif").index(1.5, 0.5, 3) == (0, 0, 0)


@pytest.mark.parametrize(
    ("place", "is_first_row_on_top"),
    [
        (None, True),
        (Place.of_sides("xy", (8, 8), (1, 1), ("mm", "mm")), True),
        (Place("xy", (8, 8), np.eye(3) * [1, 1, 0], "mm", "LPS"), True),
        (Place("xy", (8, 8), np.eye(3) * [1, 1, 0], "mm", "RAS"), False),
    ],
    ids=["radiograph", "calibrated radiograph", "rows towards the back", "rows towards the front"],
)
def test_a_scan_is_previewed_upright(place, is_first_row_on_top):
    cells = np.zeros((8, 8), "u1")
    cells[:, 0] = 9
    shown = np.asarray(Image.open(io.BytesIO(as_png(RasterData(cells, Axes("xy"), place=place)))))
    assert (shown[0].all(), shown[-1].all()) == (is_first_row_on_top, not is_first_row_on_top)


def test_a_stack_whose_pages_an_editor_has_moved_apart():
    first, *others = (Image.fromarray(SPOT + np.uint8(n)) for n in range(5))
    first.save("a.tif", save_all=True, append_images=others, description='{"shape": [5, 8, 8]}')
    assert np.array_equal(fp.open("a.tif"), [SPOT + np.uint8(n) for n in range(5)])
