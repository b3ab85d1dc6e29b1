"""Depths, channels, Pillow modes, colours and bad arguments."""

import io
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import floodplane as fp
from floodplane import paint

ROOM = np.full((24, 40), 255, np.uint8)
ROOM[3:, 20] = 0
LEFT = np.indices(ROOM.shape)[1] < 20


def seen(image):
    return np.asarray(image.convert("RGBA"))


def saved(image):
    file = io.BytesIO()
    image.save(file, "PNG")
    return Image.open(file)


@given(
    st.integers(0, 2**32),
    st.sampled_from(["u1", "<u2", ">u2"]),
    st.integers(1, 4),
    st.sampled_from([0, 59.5, 60, 130, 255]),
    st.sampled_from([4, 8]),
    st.sampled_from([(7, 70), (70, 3), (1, 1)]),
)
def test_plain_bucket_is_a_flood_by_colour(key, dtype, channels, tolerance, connectivity, shape):
    rng, scale = np.random.default_rng(key), 1 if dtype == "u1" else 257
    image = (rng.choice([0, 0, 60, 120], (*shape, channels)) * scale).astype(dtype)[::-1]
    image.flags.writeable = False
    seed, color = tuple(rng.integers(shape).tolist()), (1, 2, 3, 4)[:channels]
    visible = image * (image[..., -1:] > 0) if channels in (2, 4) else image
    if channels in (2, 4) and not image[seed][-1]:
        visible = image[..., -1:]
    alike = (abs(visible.astype(int) - visible[seed]) <= tolerance * scale).all(axis=-1)
    expected = image.copy()
    expected[fp.flood(alike, seed, connectivity=connectivity)] = color
    result = paint.bucket(image, seed, color, tolerance=tolerance, connectivity=connectivity)
    assert result.dtype == image.dtype
    assert np.array_equal(result, expected)


@pytest.mark.parametrize("shape", [(30, 80), (80, 9), (1, 50), (2, 1)])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_sixteen_bits_give_the_same_picture_as_eight(shape, channels):
    ramp = np.minimum(abs(np.indices(shape).sum(axis=0) % 23 - 11) * 60, 255).astype(np.uint8)
    image = np.dstack([ramp] * channels)
    deep = (image.astype(np.uint16) * 257).astype(">u2")
    for work in (
        lambda picture: paint.bucket(picture, (0, 0), "gray", tolerance=20, gap=3, antialias=True),
        paint.remove_background,
    ):
        assert abs(work(deep) / 257 - work(image)).max() <= 1
        assert work(deep).dtype == deep.dtype


@pytest.mark.parametrize(
    ("color", "dtype", "expected"),
    [
        ("tomato", "u1", [255, 99, 71]),
        ("#ff634780", "u2", [65535, 99 * 257, 71 * 257, 128 * 257]),
        ("transparent", "u1", [0, 0]),
        ((1, 2, 3), "u1", [1, 2, 3, 255]),
        (300, "u2", [300, 300, 300, 65535]),
        (np.array([5, 6]), "u1", [5, 5, 5, 6]),
        ("white", "u2", [65535]),
    ],
)
def test_colours(color, dtype, expected):
    assert paint.bucket(np.ones((1, 1, len(expected)), dtype), (0, 0), color).tolist() == [
        [expected]
    ]


@pytest.mark.parametrize(
    ("mode", "color", "antialias", "result_mode"),
    [
        ("1", "black", True, "1"),
        ("1", "gray", False, "L"),
        ("1", "red", False, "RGB"),
        ("L", "gray", True, "L"),
        ("L", "red", False, "RGB"),
        ("L", "#40404080", False, "LA"),
        ("LA", "red", True, "RGBA"),
        ("P", "red", False, "P"),
        ("P", "#ff000080", False, "P"),
        ("P", "red", True, "P"),  # its lines have no soft edge to blend into
        ("PA", "red", False, "RGBA"),
        ("RGB", "red", True, "RGB"),
        ("RGB", "#ff000080", False, "RGBA"),
        ("RGBA", "red", False, "RGBA"),
    ],
)
def test_pillow_modes_are_kept_or_widened(mode, color, antialias, result_mode):
    image = Image.fromarray(ROOM).convert(mode)
    image.info["dpi"] = (300, 300)
    before = seen(image)
    result = paint.bucket(image, (9, 9), color, gap=3, antialias=antialias)
    assert (result.mode, result.info["dpi"]) == (result_mode, (300, 300))
    expected = np.where(LEFT[..., None], seen(Image.new("RGBA", (1, 1), color)), before)
    assert np.array_equal(seen(saved(result)), expected)
    assert np.array_equal(seen(image), before)
    assert np.array_equal(seen(paint.remove_background(image))[..., 3], 255 - ROOM)


@pytest.mark.parametrize("mode", ["I;16", "I;16B"])
def test_sixteen_bit_pillow_images(mode):
    image = Image.fromarray((ROOM.astype(np.uint16) * 200).astype(">u2" if "B" in mode else "<u2"))
    result = paint.bucket(image, (9, 9), 1234, gap=3, antialias=True)
    assert result.mode == mode
    assert np.array_equal(np.asarray(result) == 1234, LEFT)
    assert paint.remove_background(image).mode == "RGBA"
    with pytest.raises(ValueError, match="grey"):
        paint.bucket(image, (9, 9), "red")


def test_bool_arrays():
    assert np.array_equal(paint.bucket(ROOM > 0, (9, 9), False, gap=3), (ROOM > 0) & ~LEFT)
    assert paint.bucket(ROOM > 0, (9, 20), True).all()


def test_palette_compares_by_colour_and_widens_when_full():
    image = Image.fromarray(np.arange(256, dtype=np.uint8)[None])
    image.putpalette(bytes(np.repeat(np.arange(256) // 4, 3).tolist()))
    result = paint.bucket(image, (0, 0), "red")
    assert result.mode == "RGB"
    assert seen(result)[0, :, 0].tolist()[:6] == [255] * 4 + [1] * 2


@pytest.mark.parametrize("mode", ["1", "L", "RGB", "P"])
def test_a_transparent_colour_stays_transparent(mode):
    image = Image.fromarray(ROOM).convert(mode)
    image.info["transparency"] = image.getpixel((0, 0))
    image = saved(image)
    result = saved(paint.bucket(image, (9, 9), "white", gap=3))
    assert np.array_equal(seen(result)[..., 3] > 0, LEFT | (ROOM == 0))


def test_every_png_of_the_suite(data):
    for path in sorted((data / "pngsuite").glob("*.png")):
        with Image.open(path) as image:
            result = paint.bucket(image, (0, 0), "white", tolerance=40, gap=2)
            assert result.convert("RGBA").getpixel((0, 0)) == (255,) * 4, path
            assert paint.remove_background(image).size == image.size
    with Image.open(data / "pngsuite/basn3p08.png") as image:
        result = paint.bucket(image, (16, 16), "#010203", tolerance=40)
        assert (seen(result) != seen(image)).any(axis=-1).sum() == 24


@pytest.mark.parametrize(
    ("arguments", "kind", "message"),
    [
        ({"image": ROOM / 255}, TypeError, "8 or 16 bits"),
        ({"image": "drawing.png"}, TypeError, "Image.open"),
        ({"image": np.ma.masked_equal(ROOM, 0)}, TypeError, "masked"),
        ({"image": ROOM[0]}, ValueError, "height, width"),
        ({"image": np.zeros((3, 9, 9), "u1")}, ValueError, "1 to 4 channels"),
        ({"image": ROOM[:0]}, ValueError, "no pixels"),
        ({"image": Image.new("F", (2, 2))}, ValueError, "convert"),
        ({"image": ROOM > 0}, ValueError, "True or False"),
        ({"seed": (39, 0)}, IndexError, "row, column"),
        ({"seed": (0.5, 1)}, TypeError, "round"),
        ({"color": "red"}, ValueError, "to RGB"),
        ({"color": "blurple"}, ValueError, "CSS colour name"),
        ({"color": "rgb(300,300,300)"}, ValueError, "0 to 255"),
        ({"color": 256}, ValueError, "0 to 255"),
        ({"color": 0.5}, ValueError, "whole"),
        ({"color": (1,) * 5}, ValueError, "5 numbers for 1 channel"),
        ({"color": None}, TypeError, "color"),
        ({"tolerance": -1}, ValueError, "zero or more"),
        ({"tolerance": np.nan}, ValueError, "zero or more"),
        ({"gap": -1}, ValueError, "zero or more"),
        ({"gap": 2.5}, TypeError, "integer"),
        ({"connectivity": 6}, ValueError, "connectivity"),
    ],
)
def test_bad_arguments(arguments, kind, message):
    with pytest.raises(kind, match=message):
        paint.bucket(**{"image": ROOM, "seed": (0, 0), "color": 9} | arguments)


def test_arrays_need_no_library_but_numpy():
    script = (
        "import sys, numpy; from floodplane import paint; page = numpy.eye(9, dtype='u1');"
        "paint.remove_background(paint.bucket(page, (0, 5), 3, gap=2, antialias=True));"
        "assert not {'PIL', 'scipy', 'cv2'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_cmyk_image_stays_cmyk():
    result = paint.bucket(Image.new("CMYK", (3, 2)), (0, 0), (1, 2, 3, 4))
    assert (result.mode, result.size, result.getpixel((2, 1))) == ("CMYK", (3, 2), (1, 2, 3, 4))


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGB", "RGBA", "I;16"])
def test_the_pixels_of_a_result_can_be_set(mode):
    pixels = paint.bucket(Image.new(mode, (3, 2)), (0, 0), "white").load()
    pixels[0, 0] = black = Image.new(mode, (1, 1)).getpixel((0, 0))
    assert pixels[0, 0] == black != pixels[1, 0]


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGB", "RGBA", "CMYK", "I;16", "I;16B"])
def test_an_image_that_is_read_in_strips_is_left_as_it_was(mode, monkeypatch):
    image = Image.fromarray(ROOM).convert(mode)
    before, color = image.tobytes(), (9, 9, 9, 9) if mode == "CMYK" else "black"
    whole = paint.bucket(image, (9, 0), color)
    monkeypatch.setattr("floodplane.paint._door._STRIP_PIXELS", 5 * image.width)
    assert paint.bucket(image, (9, 0), color) == whole != image
    assert image.tobytes() == before
