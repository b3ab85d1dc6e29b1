"""WebP, GIF, BMP, PNM and JPEG."""

import contextlib
import struct
import warnings
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms, ImageOps

from floodplane._errors import Note
from floodplane._io import files
from floodplane._io.errors import FileError
from floodplane._io.formats import pillow
from floodplane._raster.raster import Raster

PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(name):
    return files.read(Path(name))


def write(raster, name):
    files.write(raster, Path(name))


def noise(shape, top=256, dtype="u1"):
    return np.random.default_rng(0).integers(top, size=shape).astype(dtype)


def seen(name):
    with Image.open(name) as image:
        rgba = np.asarray(ImageOps.exif_transpose(image).convert("RGBA"))
    return rgba * (rgba[..., 3:] > 0)


def picture(kind, height=6, width=9):
    if kind in ("P", "clear P", "clear L"):
        image = Image.fromarray(noise((height, width), 5))
        if kind != "clear L":
            image.putpalette(noise(15).tobytes())
        image.info = {} if kind == "P" else {"transparency": 4}
        return image
    data = noise((height, width, 4))
    data[..., 3] = 255 if kind == "opaque RGBA" else 255 * (data[..., 3] > 99)
    return Image.fromarray(data).convert(kind.split()[-1])


OPAQUE = ["1", "L", "P", "RGB", "opaque RGBA"]
CLEAR = ["LA", "RGBA", "clear P", "clear L"]
HELD = [(suffix, kind) for suffix in ("gif", "webp") for kind in OPAQUE + CLEAR]
HELD += [(suffix, kind) for suffix in ("bmp", "ppm", "pnm") for kind in OPAQUE]
HELD += [("pgm", "1"), ("pgm", "L"), ("pbm", "1")]


@pytest.mark.parametrize(("suffix", "kind"), HELD)
@pytest.mark.filterwarnings("ignore::floodplane._io.errors.Note")
@pytest.mark.parametrize("size", [(1, 1), (6, 9), (17, 13)])
def test_pictures_look_the_same_all_the_way_round(suffix, kind, size):
    picture(kind, *size).save("a.png")
    names = ["a.png", f"b.{suffix}", f"c.{suffix}", "d.png"]
    for source, target in pairwise(names):
        write(read(source), target)
        assert np.array_equal(seen(target), seen("a.png"))
    assert Path(names[1]).read_bytes() == Path(names[2]).read_bytes()


@pytest.mark.parametrize(
    ("data", "suffix", "cause"),
    [
        (noise((20, 20, 3)), "gif", "256 colours, and the picture has 400"),
        (noise((4, 4, 4)), "gif", "no partial transparency"),
        (noise((4, 4, 4)), "bmp", "without transparency"),
        (noise((4, 4, 2)), "pgm", "without transparency"),
        (noise((4, 4, 3)), "pgm", "no colour"),
        (noise((4, 4)), "pbm", "only black and white"),
        (noise((4, 4), 999, "u2"), "bmp", "8 bits a sample"),
        (noise((4, 4), 999, "u2"), "gif", "8 bits a sample"),
        (noise((4, 4), 999, "u2"), "webp", "8 bits a sample"),
        (noise((1, 16384)), "webp", "16,383 pixels a side"),
        (noise((1, 65536)), "gif", "65,535 pixels a side"),
    ],
)
def test_what_a_format_cannot_hold_is_refused_with_advice(data, suffix, cause):
    Image.fromarray(data).save("a.png")
    with pytest.raises(FileError, match=f"{cause}.*; write .*png"):
        write(read("a.png"), f"b.{suffix}")
    assert [path.name for path in Path().iterdir()] == ["a.png"]


@pytest.mark.parametrize("suffix", ["png", "gif", "bmp", "pgm", "webp"])
@pytest.mark.parametrize(
    ("dtype", "top"),
    [("i4", 255), ("i4", 65535), ("i4", 65536), ("i4", -1), ("f4", 7), ("f4", 0.5), ("f8", np.nan)],
)
def test_derived_numbers_are_stored_exactly_or_refused(suffix, dtype, top):
    picture("P").save("a.png", icc_profile=PROFILE)
    data = noise((6, 9), 5, dtype)
    data[0, 0] = top
    result = read("a.png").derived(data)
    if top in range(65536 if suffix in ("png", "pgm") else 256):
        with pytest.warns(Note):
            write(result, f"b.{suffix}")
        with Image.open(f"b.{suffix}") as image:
            assert np.array_equal(np.atleast_3d(image)[..., 0], data)
            assert not image.info.get("icc_profile")
    else:
        with pytest.raises(FileError, match=r"whole numbers.*write \.tif or \.npy"):
            write(result, f"b.{suffix}")


@pytest.mark.parametrize("suffix", ["gif", "bmp", "pbm", "pgm", "ppm", "webp"])
@pytest.mark.filterwarnings("ignore::floodplane._io.errors.Note")
def test_a_mask_is_white_on_black(suffix):
    region = noise((6, 9), 2) == 1
    write(Raster(noise((6, 9))).as_mask(region), f"m.{suffix}")
    assert np.array_equal(seen(f"m.{suffix}")[..., 0], 255 * region)
    assert np.array_equal(read(f"m.{suffix}").samples[..., 0] > 0, region)


@pytest.mark.parametrize("suffix", ["gif", "bmp"])
@pytest.mark.parametrize("palette", [[0, 0, 0, 255, 255, 255], [9] * 6 + [1, 2, 3] * 98])
def test_a_palette_keeps_its_order(suffix, palette):
    image = Image.fromarray(indices := noise((6, 9), 2) * np.uint8(len(palette) // 3 - 1))
    image.putpalette(palette)
    image.save(f"a.{suffix}", optimize=False)
    write(read(f"a.{suffix}"), f"b.{suffix}")
    with Image.open(f"b.{suffix}") as image:
        assert np.array_equal(image, indices)
        assert image.getpalette()[: len(palette)] == palette


def test_a_four_bit_bmp_of_greys():
    header = struct.pack("<2sI4xI3I2H6I", b"BM", 122, 118, 40, 4, 1, 1, 4, 0, 4, 0, 0, 16, 0)
    palette = b"".join(bytes([level] * 3 + [0]) for level in range(16))
    Path("a.bmp").write_bytes(header + palette + b"\x12\x3f\0\0")
    write(read("a.bmp"), "b.png")
    assert seen("b.png")[0, :, 0].tolist() == [1, 2, 3, 15]


def test_alpha_in_a_bmp_is_read_if_declared_and_else_named():
    data = noise((1, 3, 4))
    header = struct.pack("<2sI4xI3I2H6I", b"BM", 150, 138, 124, 3, 1, 1, 32, 3, 12, 0, 0, 0, 0)
    masks = struct.pack("<4I4s64x", 0xFF, 0xFF00, 0xFF0000, 0xFF000000, b"DEBM")
    Path("a.bmp").write_bytes(header + masks + data.tobytes())
    with pytest.warns(Note, match="ICC profile"):
        assert np.array_equal(read("a.bmp").data, data)
    Image.fromarray(data).save("b.bmp")
    with pytest.warns(Note, match="fourth byte"):
        assert np.array_equal(read("b.bmp").data, data[..., :3])


@given(st.sampled_from([1, 9, 15, 255, 256, 1000, 4095, 65535]), st.sampled_from([2, 3, 5, 6]))
def test_pnm_keeps_its_numbers_and_its_white(white, kind):
    data = noise((4, 5, 3) if kind % 3 == 0 else (4, 5), white + 1, ">u2" if white > 255 else "u1")
    text = "".join(" ".join(map(str, row.ravel())) + "\n" for row in data).encode()
    content = b"P%d\n# by hand\n5 4\n%d\n" % (kind, white) + (text if kind < 4 else data.tobytes())
    name = "a.ppm" if data.ndim == 3 else "a.pgm"
    Path(name).write_bytes(content)
    with warnings.catch_warnings(record=True, action="always") as notes:
        raster = read(name)
    assert len(notes) == (white in (9, 256, 1000))
    assert np.array_equal(raster.data, data)
    write(raster, name)
    assert Path(name).read_bytes() == content


@pytest.mark.filterwarnings("ignore:its white is")
def test_pnm_cells_stay_under_their_white():
    Path("a.pgm").write_text("P2\n2 1\n9\n1 9\n")
    raster = read("a.pgm")
    with pytest.raises(FileError, match="from 0 to 9, and cannot hold 10"):
        write(replace(raster, data=raster.data + 1), "b.pgm")
    Path("a.pgm").write_text("P2\n2 1\n9\n1 10\n")
    with pytest.raises(FileError, match="damaged"):
        read("a.pgm")


@pytest.mark.parametrize("space", [b"\r\n", b"\r", b" ", b" \t\n"])
def test_a_text_pgm_may_have_any_white_space(space):
    Path("a.pgm").write_bytes(space.join([b"P2", b"2 2", b"255", b"1 2", b"3 4"]))
    assert pillow.read(Path("a.pgm"), 4).data.tolist() == [[1, 2], [3, 4]]


def test_a_text_pbm_has_one_for_black():
    Path("a.pbm").write_text("P1\n3 2\n100\n0 1 1\n")
    write(raster := read("a.pbm"), "b.pbm")
    assert raster.data.tolist() == [[0, 1, 1], [1, 0, 0]]
    assert np.array_equal(seen("b.pbm"), seen("a.pbm"))


def test_sixteen_bits_go_from_pnm_to_tiff_and_back():
    tifffile.imwrite("a.tif", data := noise((4, 5, 3), 65536, "u2"))
    write(read("a.tif"), "b.ppm")
    write(read("b.ppm"), "c.tif")
    assert np.array_equal(tifffile.imread("c.tif"), data)


def test_a_second_picture_in_a_pnm_is_named():
    Path("a.pgm").write_bytes(b"P5\n1 1\n255\na" * 2)
    with pytest.warns(Note, match="first picture"):
        read("a.pgm")


@pytest.mark.parametrize("suffix", ["gif", "webp"])
def test_an_animation_says_that_it_loses_frames(suffix):
    first, second = (Image.new("RGB", (3, 3), color) for color in ("red", "blue"))
    first.save(f"a.{suffix}", save_all=True, append_images=[second], lossless=True)
    with pytest.warns(Note, match="first frame"):
        write(read(f"a.{suffix}"), f"b.{suffix}")
    with Image.open(f"b.{suffix}") as image:
        assert (image.n_frames, image.convert("RGB").getpixel((0, 0))) == (1, (255, 0, 0))


@pytest.mark.filterwarnings("error")
def test_webp_keeps_its_tags_and_the_colours_under_transparent_pixels():
    exif = Image.Exif()
    exif[274] = 6
    tags = {"icc_profile": PROFILE, "exif": exif.tobytes()[6:], "xmp": b"<x/>"}
    picture("RGBA").save("a.webp", lossless=True, exact=True, **tags)
    write(read("a.webp"), "b.webp")
    with Image.open("b.webp") as image:
        assert np.array_equal(image, picture("RGBA"))
        assert tags.items() <= image.info.items()


def test_a_lossy_webp_loses_nothing_more():
    picture("RGB").save("a.webp", quality=50)
    write(read("a.webp"), "b.webp")
    assert np.array_equal(seen("b.webp"), seen("a.webp"))


@pytest.mark.parametrize(
    ("suffix", "lost"),
    [
        ("gif", "ICC profile, resolution"),
        ("ppm", "ICC profile, resolution"),
        ("bmp", "ICC profile"),
        ("webp", "resolution"),
    ],
)
def test_profile_and_resolution_are_kept_or_named(suffix, lost):
    picture("RGB").save("a.png", icc_profile=PROFILE, dpi=(300, 150))
    with pytest.warns(Note, match=f"the input's {lost}$"):
        write(read("a.png"), f"b.{suffix}")
    with Image.open(f"b.{suffix}") as image:
        assert "ICC" in lost or image.info["icc_profile"] == PROFILE
        assert "resolution" in lost or np.round(image.info["dpi"]).tolist() == [300, 150]


def test_a_comment_stays_in_a_gif_and_is_named_elsewhere():
    picture("P").save("a.gif", comment="mine")
    write(read("a.gif"), "b.gif")
    assert Image.open("b.gif").info["comment"] == b"mine"
    with pytest.warns(Note, match="comment"):
        write(read("a.gif"), "b.png")


@pytest.mark.parametrize("suffix", ["gif", "bmp", "ppm", "pbm", "webp", "jfif"])
@pytest.mark.filterwarnings("ignore::floodplane._io.errors.Note")
def test_a_file_cut_anywhere_is_never_another_picture(suffix):
    picture("1" if suffix == "pbm" else "RGB").save(f"a.{suffix}")
    whole, data = Path(f"a.{suffix}").read_bytes(), read(f"a.{suffix}").data
    for end in range(0, len(whole), 3):
        Path(f"cut.{suffix}").write_bytes(whole[:end])
        with contextlib.suppress(FileError):
            assert np.array_equal(read(f"cut.{suffix}").data, data)
