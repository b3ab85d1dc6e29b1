"""`onto`, `grow` and `specks`, and how far blending may reach."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from PIL import Image, ImageDraw
from scipy import ndimage

from floodplane import paint

REACH = 16  # as the docs state
colors = st.tuples(*[st.integers(0, 255)] * 3)


def scribble(seed, ink="black", paper="white", side=100):
    rng = np.random.default_rng(seed)
    fine = Image.new("RGB", (4 * side,) * 2, paper)
    for _ in range(rng.integers(2, 9)):
        ends = rng.integers(-40, 4 * side + 40, 4).tolist()
        ImageDraw.Draw(fine).line(ends, ink, int(rng.integers(4, 20)))
    page = np.asarray(fine.reduce(4))
    blank = np.argwhere((page == Image.new("RGB", (1, 1), paper).getpixel((0, 0))).all(axis=-1))
    return page, tuple(rng.choice(blank).tolist())


def area(page, seed):
    labels, _ = ndimage.label((page == page[seed]).all(axis=-1))
    return labels == labels[seed]


def two_rooms(wall):
    page = np.full((9, 20 + wall), 255, np.uint8)
    page[:, 10 : 10 + wall] = 0
    return page


def on_layer(page, seed, **options):
    return paint.bucket(page, seed, 1, onto=np.zeros(page.shape[:2], np.uint8), **options) == 1


@settings(max_examples=150)
@given(st.integers(0, 10**6), colors, colors, colors, colors)
def test_blending_stays_near_the_region_whatever_the_colours(number, ink, paper, first, second):
    page, seed = scribble(number, ink, paper)
    for color in (first, second):
        painted = paint.bucket(page, seed, color, antialias=True)
        near = ndimage.maximum_filter(area(page, seed), 2 * REACH + 1)
        assert_array_equal(painted[~near], page[~near])
        page = painted


def test_a_light_colour_over_a_dark_one_does_not_run_along_the_ink():
    fine = Image.new("RGB", (800, 400), "white")
    ImageDraw.Draw(fine).line((0, 150, 800, 200), "black", 12)
    ImageDraw.Draw(fine).line((0, 260, 160, 100), "black", 12)
    dark = paint.bucket(np.asarray(fine.reduce(8)), (24, 1), "#204060", antialias=True)
    light = paint.bucket(dark, (24, 1), "#ffe080", antialias=True)
    assert tuple(light[24, 1]) == (255, 224, 128)
    assert_array_equal(light[:, 30:], dark[:, 30:])


def test_resized_art_keeps_no_white_ring():
    large = Image.new("RGB", (256, 256), "white")
    ImageDraw.Draw(large).polygon([(128, 30), (30, 230), (226, 230)], outline="black", width=12)
    page = np.asarray(large.resize((64, 64), Image.Resampling.LANCZOS))
    inside = ndimage.binary_fill_holes(page[..., 0] < 100) & (page[..., 0] >= 100)
    assert paint.bucket(page, (40, 32), "navy")[inside, 0].max() > 240
    assert paint.bucket(page, (40, 32), "navy", antialias=True)[inside, 0].max() < 30


def test_from_a_transparent_seed_only_alpha_counts(cli):
    page = np.zeros((20, 20, 4), np.uint8)
    page[8:12] = 255, 255, 255, 1
    assert (paint.bucket(page, (0, 0), "red", tolerance=30) == (255, 0, 0, 255)).all()
    Image.fromarray(page).save("faint.png")
    assert cli.cells("fill faint.png --xy 0,0 --value red --tolerance 30") == 400


def test_onto_paints_a_copy_of_the_layer():
    page, layer = two_rooms(3), Image.new("RGBA", (23, 9))
    painted = paint.bucket(page, (0, 0), "red", onto=layer)
    assert (painted.mode, painted.getbbox(), layer.getbbox()) == ("RGBA", (0, 0, 10, 9), None)
    with pytest.raises(ValueError, match="same size"):
        paint.bucket(page, (0, 0), "red", onto=Image.new("RGBA", (9, 23)))


@pytest.mark.parametrize(
    ("wall", "grow", "width"), [(5, 0, 10), (5, 2, 12), (2, 9, 12), (1, 3, 11)]
)
def test_grow_goes_under_the_line_and_no_further(wall, grow, width):
    covered = on_layer(two_rooms(wall), (0, 0), grow=grow)
    assert covered.sum(axis=1).tolist() == [width] * 9


@settings(max_examples=60)
@given(st.integers(0, 10**6), st.integers(1, 6))
def test_grow_enters_no_other_open_area(number, grow):
    page, seed = scribble(number)
    region, covered = area(page, seed), on_layer(page, seed, grow=grow)
    assert_array_equal(covered & (page == 255).all(axis=-1), region)
    assert (covered >= ndimage.binary_dilation(region)).all()
    assert (covered <= ndimage.binary_dilation(region, iterations=grow)).all()


@settings(max_examples=60)
@given(st.integers(0, 10**6), st.integers(0, 9))
def test_specks_are_the_small_pieces_that_the_region_surrounds(number, specks):
    page = np.where(np.random.default_rng(number).random((30, 70, 1)) < 0.2, 0, 255).astype("u1")
    page[[0, -1]] = page[:, [0, -1]] = 255
    region = area(page, (0, 0))
    rest, _ = ndimage.label(~region, np.ones((3, 3)))
    expected = region | (np.bincount(rest.ravel()) <= specks)[rest]
    assert_array_equal(on_layer(page, (0, 0), specks=specks), expected)


def test_a_pencil_scan_fills_without_grains(cli):
    rng = np.random.default_rng(0)
    page = rng.normal(235, 7, (120, 120)) - 70 * (rng.random((120, 120)) < 0.01)
    page[:, 80:84] = rng.normal(80, 15, (120, 4))
    Image.fromarray(page.clip(0, 255).astype(np.uint8)).save("scan.png")
    Image.new("RGBA", (120, 120)).save("layer.png")
    assert "--tolerance 30" in cli("fill scan.png -o out.png --xy 40,60 --value red").err
    flags = "--xy 40,60 --value red --tolerance 30 --specks 20 --grow 2"
    cli("fill scan.png --onto layer.png -o layer.png", flags)
    alpha = np.asarray(Image.open("layer.png"))[..., 3]
    assert alpha[:, :81].all()
    assert not alpha[:, 84:].any()


@pytest.mark.parametrize("antialias", [False, True])
def test_the_flags_are_the_buckets_options(cli, antialias):
    page, seed = scribble(3)
    Image.fromarray(page).save("ink.png")
    (layer := Image.new("RGBA", (100, 100))).save("layer.png")
    flags = f"--at {seed[0]},{seed[1]} --value tan --gap 3 --grow 2 --specks 5"
    for onto, flag in ((None, ""), (np.asarray(layer), "--onto layer.png")):
        cli("fill ink.png -o out.png", flags, flag, "--antialias" * antialias)
        options = {"gap": 3, "grow": 2, "specks": 5, "antialias": antialias, "onto": onto}
        assert_array_equal(Image.open("out.png"), paint.bucket(page, seed, "tan", **options))
