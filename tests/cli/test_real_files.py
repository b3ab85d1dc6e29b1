"""The known answers for real files, and those files' round trips, read back by other libraries."""

import warnings
from pathlib import Path

import nibabel
import numpy as np
import png
import pytest
import rasterio
import tifffile
from PIL import Image, ImageOps

BRAIN = "medical/mni152_t1.nii.gz"
DEM = "dem/lidar_10m_tests.tif"
LOGO = "logo/nilearn-logo_on_white.png"

ANSWERS = [
    ("holes", BRAIN, "--above 100", 15424),
    ("holes", BRAIN, "--above 100 --connectivity 26", 14654),
    ("holes", BRAIN, "--above 100 --connectivity 4 --axes 1,2", 29429),
    ("holes", BRAIN, "--above 100 --connectivity 4 --axes 0,2", 32893),
    ("holes", BRAIN, "--above 100 --connectivity 4 --axes 0,1", 40475),
    ("holes", BRAIN, "--above 100 --connectivity 6 --max-size 100", 1444),
    ("clear-border", "labels/dsb2018_nuclei_mask2d.tif", "--connectivity 8", 2896),
    ("flood", DEM, "--at 1,75 --from nodata --high -0.5", 1482),
    ("flood", DEM, "--at 1,75 --from nodata --high 0", 3056),
    ("flood", DEM, "--at 1,75 --from nodata --high 0.5", 4465),
    ("depressions", DEM, "--connectivity 4", 637),
    ("depressions", DEM, "", 424),
    ("holes", "scans/patent.png", "--background white -o out.png", 56538),
    ("flood", LOGO, "--at 0,0", 135642),
    ("flood", LOGO, "--xy 0,0 --tolerance 10", 135964),
    ("fill", LOGO, "--at 0,0 --tolerance 60 --value red", 136608),
    ("flood", "pngsuite/basn3p08.png", "--at 16,16 --tolerance 40", 24),
    ("flood", "pngsuite/basn0g16.png", "--at 16,16 --tolerance 8192", 231),
    ("flood", "pngsuite/basn2c16.png", "--at 16,16 --tolerance 8192", 43),
    ("flood", "pngsuite/basn6a08.png", "--at 16,16 --tolerance 40", 27),
]


@pytest.mark.parametrize(("command", "name", "flags", "cells"), ANSWERS)
def test_known_answers(cli, data, command, name, flags, cells):
    assert cli.cells(command, data / name, flags) == cells


def test_atlas_loses_no_label(cli, data):
    atlas = nibabel.load(data / "labels/AllenAtlas.nii.gz").slicer[::2, ::2, ::2]
    nibabel.save(atlas, "half.nii")
    report = cli.report("holes half.nii --labels -o out.nii")
    before, after = (np.asarray(nibabel.load(name).dataobj) for name in ("half.nii", "out.nii"))
    assert report["cells"] == report["volume"] == (before != after).sum() == 888
    assert np.array_equal(before[before > 0], after[before > 0])


def test_jpeg_is_worked_the_way_up_that_it_is_shown(cli, data):
    source = data / "jpeg/Landscape_6.jpg"
    assert cli.report("flood", source, "--xy 1799,0 --low 0")["bbox"] == [[0, 1200], [0, 1800]]
    cli("fill", source, "--xy 1700,10 --value magenta -o out.png")
    result = np.asarray(Image.open("out.png"))
    changed = (result != np.asarray(ImageOps.exif_transpose(Image.open(source)))).any(axis=-1)
    assert changed[10, 1700]
    assert (result[changed] == (255, 0, 255)).all()


def png_colors(path):
    """RGBA on a scale of 0 to 65535, by pypng, from the samples as they are stored."""
    width, height, rows, info = png.Reader(bytes=Path(path).read_bytes()).read()
    samples = np.array([list(row) for row in rows]).reshape(height, width, -1)
    if samples.shape[-1] == 1 and not info["greyscale"]:
        return np.array([(*entry, 255)[:4] for entry in info["palette"]])[samples[..., 0]] * 257
    levels = samples * (65535 // (2 ** info["bitdepth"] - 1))
    alpha = levels[..., -1] if info["alpha"] else np.full((height, width), 65535)
    if "transparent" in info:
        alpha[(samples == info["transparent"]).all(axis=-1)] = 0
    return np.dstack([levels[..., [0, 0, 0] if info["greyscale"] else [0, 1, 2]], alpha])


@pytest.mark.parametrize(
    ("value", "rgba"),
    [("white", (255,) * 4), ("#123456", (18, 52, 86, 255)), ("#40404080", (64, 64, 64, 128))],
)
def test_pngsuite_changes_only_the_region(cli, data, value, rgba):
    files = sorted((data / "pngsuite").glob("*.png"))
    assert len(files) == 161
    for path in files:
        cli("flood", path, "--at -1,0 -o region.npy")
        cli("fill", path, "--at -1,0 -o out.png --value", value)
        expected = png_colors(path)
        expected[np.load("region.npy") == 1] = np.multiply(rgba, 257)
        assert np.array_equal(png_colors("out.png"), expected), path.name
        before, after = (
            dict(png.Reader(bytes=Path(p).read_bytes()).chunks()) for p in (path, "out.png")
        )
        for name in (b"gAMA", b"cHRM", b"pHYs", b"tEXt", b"zTXt", b"iTXt", b"sPLT"):
            assert before.get(name) == after.get(name), path.name
        if b"eXIf" in before:  # its thumbnail showed the old pixels
            assert b"PngSuite" in after[b"eXIf"]
            assert b"JFIF" not in after[b"eXIf"]
        if value == "white" and before[b"IHDR"][9] != 3 and b"tRNS" not in before:
            assert before[b"IHDR"][:12] == after[b"IHDR"][:12], path.name


def tiff_pages(path):
    """Each page as RGB on a scale of 0 to 65535, by GDAL, and its bits a sample."""
    with warnings.catch_warnings(action="ignore"):
        with rasterio.open(path) as file:
            names = file.subdatasets or [path]
        for name in names:
            with rasterio.open(name) as page:
                bands = np.moveaxis(page.read(), 0, -1).astype(int)
                bits = page.tags(1, "IMAGE_STRUCTURE").get("NBITS", page.dtypes[0][4:])
                if (
                    "poppies" in str(path) and page.count == 1
                ):  # GDAL would round its 16-bit palette
                    with Image.open(path) as image:
                        yield np.reshape(image.tag_v2[320], (3, -1)).T[bands[..., 0]], bits
                elif page.colorinterp[0].name == "palette":
                    table = np.array(list(page.colormap(1).values()))
                    yield table[bands[..., 0], :3] * 257, bits
                else:
                    yield (
                        np.broadcast_to(bands, (*page.shape, 3)) * (65535 // (2 ** int(bits) - 1)),
                        bits,
                    )


def sample_tiffs(data):
    files = sorted((data / "tiff").glob("*.tif*"))
    files = [path for path in files if path.suffix != ".txt"]
    assert len(files) == 12
    return [*files, data / "labels/dsb2018_nuclei_mask2d.tif"]


def test_tiffs_change_only_the_region(cli, data):
    jobs = [
        (path, color, f"{index}-{color}.tif")
        for index, path in enumerate(sample_tiffs(data))
        for color in ("black", "lime")
    ]
    seeds = "--from border --axes -2,-1"
    for path, color, out in jobs:
        cli("fill", path, seeds, "--value", color, "-o", out)
        with tifffile.TiffFile(path) as old, tifffile.TiffFile(out) as new:
            for code in (269, 274, 282, 283, 305, 318, 319, 700, 33723, 34675):
                kept = old.pages[0].tags.valueof(code)
                assert kept in (None, new.pages[0].tags.valueof(code)), (path.name, code)
        cli("flood", path, seeds, "-o region.npy")
        region = np.load("region.npy") == 1
        regions = list(region.reshape(-1, *region.shape[-2:]))
        for (before, bits), (after, new_bits) in zip(
            tiff_pages(path), tiff_pages(out), strict=True
        ):
            if not regions:  # a smaller copy, which is rebuilt
                assert after.shape == before.shape
                continue
            before[regions.pop(0)] = (0, 65535 * (color == "lime"), 0)
            assert np.array_equal(after, before), (path.name, color)
            assert bits == new_bits or color == "lime" or path.name.startswith(("pal", "pop"))


def test_dem_keeps_its_profile_and_its_other_cells(cli, data):
    flags = "--from nodata --high 0"
    cli("flood", data / DEM, flags, "-o wet.tif")
    report = cli.report("fill", data / DEM, flags, "--value 9 -o out.tif")
    with (
        rasterio.open(data / DEM) as dem,
        rasterio.open("out.tif") as out,
        rasterio.open("wet.tif") as wet,
    ):
        assert out.profile == dem.profile
        assert (wet.crs, wet.transform, wet.nodata) == (dem.crs, dem.transform, None)
        assert np.array_equal(out.read(), np.where(wet.read(), 9, dem.read()))
        assert report["area"] == pytest.approx(wet.read().sum() * dem.res[0] * dem.res[1])
