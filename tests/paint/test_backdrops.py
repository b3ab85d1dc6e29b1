"""Backdrops as they come: JPEG noise, pale subjects, frames, gradients and CMYK."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image, ImageDraw

from floodplane import paint


def disc(color):
    large = Image.new("RGB", (384, 384), "white")
    ImageDraw.Draw(large).ellipse((60, 60, 324, 324), fill=color)
    return large.resize((96, 96), Image.Resampling.LANCZOS)


def dust(cutout):
    pixels = np.asarray(cutout)
    return np.count_nonzero((pixels[..., 3] == 255) & (pixels[..., :3].min(axis=-1) > 225))


def advice(cli, backdrop, *flags):
    page = np.broadcast_to(backdrop, (100, 100)).astype(np.uint8)
    page[40:60, 40:60] = 0
    Image.fromarray(page).save("in.png")
    return cli("background in.png -o out.png", *flags).err


def test_auto_clears_a_jpegs_dust(cli):
    disc((205, 30, 55)).save("disc.jpg", quality=75)
    assert dust(paint.remove_background(Image.open("disc.jpg"), tolerance=10)) > 50
    cutout = paint.remove_background(Image.open("disc.jpg"))
    assert (dust(cutout), cutout.getpixel((48, 48))[3]) == (0, 255)
    assert cli.report("background disc.jpg -o out.png")["tolerance"] > 10
    assert_array_equal(Image.open("out.png"), cutout)


def test_noise_beside_an_outline_is_not_taken_for_ink(tmp_path):
    large = Image.new("RGB", (800, 800), "white")
    ImageDraw.Draw(large).regular_polygon((400, 400, 350), 7, 10, "#e8483f", "#1c1e30", 12)
    large.reduce(4).save(tmp_path / "sign.jpg", quality=75)
    cutout = paint.remove_background(Image.open(tmp_path / "sign.jpg"), tolerance="auto")
    is_blank = np.asarray(large.reduce(4)).min(axis=-1) == 255
    assert np.asarray(cutout)[is_blank, 3].max() < 128


def test_a_pale_subject_stays_whole():
    blouse = disc((248, 248, 250))
    assert paint.remove_background(blouse, tolerance=10).getpixel((48, 48))[3] == 0
    cutout = paint.remove_background(blouse)
    assert (cutout.getpixel((48, 48))[3], cutout.getpixel((2, 2))[3]) == (255, 0)
    with pytest.raises(ValueError, match="a number or 'auto'"):
        paint.remove_background(blouse, tolerance="Auto")


def test_enclosed_and_specks(cli):
    logo = np.full((32, 32), 255, np.uint8)
    logo[8:24, 8:24], logo[12:20, 12:20], logo[2, 2:5] = 0, 255, 0
    Image.fromarray(logo).save("logo.png")
    for flags, options, cleared in (
        ("", {}, 765),
        ("--specks 2", {"specks": 2}, 765),
        ("--specks 3", {"specks": 3}, 768),
        ("--specks 3 --enclosed", {"specks": 3, "enclosed": True}, 832),
    ):
        assert cli.cells("background logo.png", flags) == cleared
        assert np.count_nonzero(paint.remove_background(logo, **options)[..., 3] == 0) == cleared


def test_a_border_of_two_colours(cli):
    portrait = Image.new("RGB", (40, 40), "white")
    ImageDraw.Draw(portrait).rectangle((0, 14, 39, 39), fill="navy")
    portrait.save("in.png")
    said = cli("background in.png -o out.png").err
    assert "taken to be #000080" in said
    assert "--color '#ffffff'" in said
    assert cli.cells("background in.png --color white") == 560
    assert "hint" not in cli("background in.png -o out.png --color white").err


@pytest.mark.parametrize(
    "backdrop",
    [np.linspace(190, 255, 100), 255 - 51 * ((np.indices((100, 100)) // 10).sum(axis=0) % 2)],
    ids=["gradient", "checkerboard"],
)
def test_the_tolerance_that_is_advised_works(cli, backdrop):
    flag = advice(cli, backdrop).partition("try ")[2]
    assert flag.startswith("--tolerance")
    assert "hint" not in advice(cli, backdrop, flag)
    assert np.count_nonzero(np.asarray(Image.open("out.png"))[..., 3]) == 400


def test_a_thin_frame(cli):
    assert "only a thin frame" in advice(cli, np.pad(np.full((96, 96), 255), 2, constant_values=90))
    cli("background out.png -o out.png --color white")
    assert np.count_nonzero(np.asarray(Image.open("out.png"))[..., 3]) == 400
    assert "hint" not in advice(cli, 255)


def test_cmyk_is_converted(cli):
    (printed := disc("red").convert("CMYK")).save("in.tif")
    assert "CMYK" in cli("background in.tif -o out.png").err
    with pytest.warns(UserWarning, match="CMYK"):
        cutout = paint.remove_background(printed)
    assert (cutout.getpixel((48, 48)), cutout.getpixel((0, 0))[3]) == ((255, 0, 0, 255), 0)
    assert_array_equal(Image.open("out.png"), cutout)
