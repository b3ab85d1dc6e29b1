"""`antialias` and `remove_background`, against drawings whose true coverage is known."""

import io

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter
from scipy import ndimage

import floodplane as fp
from floodplane import paint

SIZE, FINE = 96, 8
WHITE, BLACK, NAVY, ORANGE = (255, 255, 255), (0, 0, 0), (10, 20, 90), (240, 150, 60)
RADIUS = np.hypot(*(np.indices((SIZE, SIZE)) - 47.5))


def coverage(shape, points, **options):
    """How much of each pixel a shape covers."""
    fine = Image.new("L", (SIZE * FINE,) * 2)
    getattr(ImageDraw.Draw(fine), shape)([FINE * number for number in points], **options)
    return np.asarray(fine.reduce(FINE))[..., None] / 255


def ring(width):
    return coverage("ellipse", (12, 12, 84, 84), outline=255, width=round(width * FINE))


def disc():
    return coverage("ellipse", (12, 12, 84, 84), fill=255)


def laid(ink, share, paper):
    return np.rint(share * ink + (1 - share) * np.asarray(paper)).astype(np.uint8)


def error(result, truth):
    return abs(result.astype(int) - truth).max(axis=-1)


@pytest.mark.parametrize("tolerance", [0, 30, 100])
@pytest.mark.parametrize(("ink", "paper"), [(BLACK, WHITE), (ORANGE, WHITE), (WHITE, (60, 0, 0))])
@pytest.mark.parametrize("width", [3, 6])
def test_result_is_the_line_drawn_over_the_paint(width, ink, paper, tolerance):
    line = ring(width)
    page = laid(ink, line, paper)
    result = paint.bucket(page, (48, 48), NAVY, tolerance=tolerance, antialias=True)
    under = np.where((36 - width / 2 > RADIUS)[..., None], NAVY, paper)
    assert error(result, laid(ink, line, under)).max() <= 6
    assert error(paint.bucket(page, (48, 48), NAVY), laid(ink, line, under)).max() > 50


@pytest.mark.parametrize("width", [1, 1.5])
def test_thin_line_keeps_no_halo_and_its_far_side_stays_clean(width):
    line = ring(width)
    page = laid(BLACK, line, WHITE)
    inside = paint.bucket(page, (48, 48), NAVY, antialias=True)
    assert np.array_equal(inside[RADIUS > 36.3], page[RADIUS > 36.3])
    both = paint.bucket(inside, (0, 0), NAVY, antialias=True)
    assert error(both, laid(BLACK, line, NAVY))[line[..., 0] > 0].mean() < 8


def test_blurred_line():
    sharp = Image.fromarray(np.uint8(ring(9)[..., 0] * 255))
    line = np.asarray(sharp.filter(ImageFilter.GaussianBlur(1.3)))[..., None] / 255
    result = paint.bucket(laid(BLACK, line, WHITE), (48, 48), NAVY, antialias=True)
    assert error(result, laid(BLACK, line, NAVY))[RADIUS < 30].max() < 20


def test_sharp_tip_keeps_no_pale_specks():
    line = coverage("polygon", (8, 8, 8, 24, 90, 80), outline=255, width=2 * FINE)
    result = paint.bucket(laid(BLACK, line, WHITE), (20, 14), NAVY, antialias=True)
    result = paint.bucket(result, (90, 5), NAVY, antialias=True)
    assert result[..., 0].max() < 60


def test_paint_goes_behind_a_line_on_a_transparent_layer():
    line = ring(4)
    layer = np.dstack([np.broadcast_to(ORANGE, (SIZE, SIZE, 3)), np.rint(line * 255)]).astype("u1")
    hidden = line[..., 0] == 0
    layer[hidden, :3] = np.random.default_rng(0).integers(0, 256, (hidden.sum(), 3))
    result = paint.bucket(layer, (48, 48), NAVY, antialias=True)
    assert result[RADIUS < 34, 3].min() >= 250
    assert error(result[..., :3], laid(ORANGE, line, NAVY))[RADIUS < 34].max() <= 6
    assert np.array_equal(result[RADIUS > 34.5], layer[RADIUS > 34.5])


def test_hard_lines_of_any_shade_are_left_alone():
    page = np.full((40, 40, 3), 255, np.uint8)
    page[5, 5:35], page[34, 5:35], page[5:35, 5], page[5:35, 34] = BLACK, ORANGE, NAVY, (170,) * 3
    page[10:20, 10:20] = 200
    soft, hard = (paint.bucket(page, (25, 25), "red", antialias=flag) for flag in (True, False))
    # Where two shades of one hue meet, the paler may pass for an edge of the darker.
    assert (error(soft, hard) > 0).sum() <= 4


def test_antialias_does_not_creep_through_a_doorway():
    line = ring(3)
    line[44:49, :20] = 0
    page = laid(BLACK, line, WHITE)
    result = paint.bucket(page, (48, 48), NAVY, gap=6, antialias=True)
    assert np.array_equal(result[RADIUS > 36], page[RADIUS > 36])
    assert (result[RADIUS < 31] == NAVY).all()


@pytest.mark.parametrize("ink", [BLACK, ORANGE, (200, 200, 200), (230, 240, 180)])
@pytest.mark.parametrize("backdrop", [WHITE, (0, 200, 60)])
def test_background_removal_recovers_alpha_and_colour(ink, backdrop):
    alpha = disc()
    picture = laid(ink, alpha, backdrop)
    picture[40:50, 40:50] = backdrop
    result = paint.remove_background(picture)
    assert abs(result[..., 3:] - 255 * alpha).max() <= 6
    assert (result[RADIUS < 34, 3] == 255).all()
    assert np.array_equal(result[RADIUS < 34, :3], picture[RADIUS < 34])
    on_black = result[..., :3] * (result[..., 3:] / 255)
    assert abs(on_black - alpha * ink)[RADIUS > 20].max() <= 6


def test_jpeg_noise_in_the_backdrop_goes_too():
    alpha, file = disc(), io.BytesIO()
    Image.fromarray(laid(NAVY, alpha, WHITE)).save(file, "JPEG", quality=90)
    result = np.asarray(paint.remove_background(Image.open(file), tolerance=25))
    assert not result[RADIUS > 39, :].any()
    assert (result[RADIUS < 32, 3] == 255).all()
    assert abs(result[..., 3:] - 255 * alpha)[(alpha > 0) & (alpha < 1)].mean() < 15


def test_hard_removal_is_a_flood_from_the_border():
    picture = laid(ORANGE, disc(), WHITE)
    result = paint.remove_background(picture, tolerance=40, antialias=False)
    outside = fp.flood(picture, (0, 0), tolerance=40, channel_axis=-1)
    assert np.array_equal(result[..., 3], ~outside * 255)


def test_backdrop_is_the_commonest_border_colour_unless_named():
    picture = np.full((9, 9), 200, np.uint8)
    picture[:3, :3] = 30
    assert np.array_equal(paint.remove_background(picture)[..., 3] == 0, picture == 200)
    assert np.array_equal(paint.remove_background(picture, color=30)[..., 3] == 0, picture == 30)


def test_removal_crosses_a_transparent_margin_and_can_be_repeated():
    once = paint.remove_background(laid(ORANGE, disc(), WHITE))
    assert np.array_equal(paint.remove_background(once), once)
    padded = np.pad(np.full((4, 4, 4), 255, np.uint8), ((2, 2), (2, 2), (0, 0)))
    assert not paint.remove_background(padded, color="white").any()


def test_logo(data):
    truth = np.asarray(Image.open(data / "logo/nilearn-logo.png")).astype(float)
    picture = np.asarray(Image.open(data / "logo/nilearn-logo_on_white.png"))
    result = paint.remove_background(picture).astype(float)
    outside = fp.flood(picture, (0, 0), tolerance=10, channel_axis=-1)
    alpha = truth[..., 3]
    edge = (alpha > 0) & (alpha < 255) & ndimage.binary_dilation(outside, iterations=2)
    assert round(abs(~outside * 255 - alpha)[edge].mean()) == 102
    assert abs(result[..., 3] - alpha)[edge].mean() <= 2
    assert (result[alpha == 255, 3] == 255).all()
    paler = (result[..., :3] * result[..., 3:] - truth[..., :3] * truth[..., 3:]) / 255
    assert np.percentile(paler[edge], 99) < 10
