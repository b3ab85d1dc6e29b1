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
from PIL import Image, ImageCms, ImageOps, PngImagePlugin

import floodplane as fp
from floodplane._errors import Note
from floodplane._io.errors import FileError
from floodplane._public.raster import unwrapped
from floodplane._raster.raster_data import RasterData

PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(name):
    return fp.open(name)


def write(raster, name):
    raster.save(name)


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
@pytest.mark.filterwarnings("ignore::floodplane._errors.Note")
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
def test_new_numbers_are_stored_exactly_or_refused(suffix, dtype, top):
    picture("P").save("a.png", icc_profile=PROFILE)
    data = noise((6, 9), 5, dtype)
    data[0, 0] = top
    result = read("a.png").with_values(data)
    if top in range(65536 if suffix in ("png", "pgm") else 256):
        with warnings.catch_warnings(action="error"):
            write(result, f"b.{suffix}")
        with Image.open(f"b.{suffix}") as image:
            assert np.array_equal(np.atleast_3d(image)[..., 0], data)
            assert not image.info.get("icc_profile")
    else:
        with pytest.raises(FileError, match=r"whole numbers.*write \.tif or \.npy"):
            write(result, f"b.{suffix}")


@pytest.mark.parametrize("suffix", ["gif", "bmp", "pgm", "ppm", "webp"])
@pytest.mark.filterwarnings("ignore::floodplane._errors.Note")
def test_a_mask_is_white_on_black(suffix):
    region = noise((6, 9), 2) == 1
    write(fp.Raster(RasterData(noise((6, 9))).as_mask(region)), f"m.{suffix}")
    assert np.array_equal(seen(f"m.{suffix}")[..., 0], 255 * region)
    assert np.array_equal(np.atleast_3d(read(f"m.{suffix}").values)[..., 0] > 0, region)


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


@pytest.mark.parametrize(("bits", "compression"), [(4, 0), (8, 0), (4, 2), (8, 1)])
@pytest.mark.parametrize("greys", [[0], [0, 255], [0, 1, 2], range(16), range(0, 256, 17)])
def test_a_bmp_of_greys_with_or_without_run_lengths(bits, compression, greys):
    indices = np.array([1, 2, 3, 15, 0, 4, 5], "u1") % len(greys)
    row = np.packbits(np.unpackbits(indices[:, None], axis=1)[:, 8 - bits :]).tobytes()
    row += bytes(-len(row) % 4)
    # One run of 7 pixels that are given as they are, and the ends of the row and the picture.
    pixels = b"\0\7" + row + b"\0\0\0\1" if compression else row
    palette = b"".join(bytes([grey] * 3 + [0]) for grey in greys)
    start = 54 + len(palette)
    header = struct.pack("<2sI4xI3I2H", b"BM", start + len(pixels), start, 40, 7, 1, 1, bits)
    header += struct.pack("<2I8xI4x", compression, len(pixels), len(greys))
    Path("a.bmp").write_bytes(header + palette + pixels)
    write(read("a.bmp"), "b.png")
    assert seen("b.png")[0, :, 0].tolist() == [greys[index] for index in indices]


def test_alpha_in_a_bmp_is_read_if_declared_and_else_named():
    data = noise((1, 3, 4))
    header = struct.pack("<2sI4xI3I2H6I", b"BM", 150, 138, 124, 3, 1, 1, 32, 3, 12, 0, 0, 0, 0)
    masks = struct.pack("<4I4s64x", 0xFF, 0xFF00, 0xFF0000, 0xFF000000, b"DEBM")
    Path("a.bmp").write_bytes(header + masks + data.tobytes())
    assert np.array_equal(read("a.bmp"), data)
    with pytest.warns(Note, match="ICC profile"):
        write(read("a.bmp"), "a.png")
    header = struct.pack("<2sI4xI3I2H6I", b"BM", 66, 54, 40, 3, 1, 1, 32, 0, 12, 0, 0, 0, 0)
    Path("b.bmp").write_bytes(header + data[..., [2, 1, 0, 3]].tobytes())
    assert np.array_equal(read("b.bmp"), data[..., :3])
    with pytest.raises(FileError, match=r"fourth byte.*would be lost"):
        write(read("b.bmp"), "b.bmp")


@given(st.sampled_from([1, 9, 15, 255, 256, 1000, 4095, 65535]), st.sampled_from([2, 3, 5, 6]))
def test_pnm_keeps_its_numbers_and_its_white(white, kind):
    data = noise((4, 5, 3) if kind % 3 == 0 else (4, 5), white + 1, ">u2" if white > 255 else "u1")
    text = "".join(" ".join(map(str, row.ravel())) + "\n" for row in data).encode()
    content = b"P%d\n# by hand\n5 4\n%d\n" % (kind, white) + (text if kind < 4 else data.tobytes())
    name = "a.ppm" if data.ndim == 3 else "a.pgm"
    Path(name).write_bytes(content)
    raster = read(name)
    assert (unwrapped(raster).colors is None) == (white in (9, 256, 1000))
    assert np.array_equal(raster, data)
    write(raster, name)
    assert Path(name).read_bytes() == content


def test_pnm_cells_stay_under_their_white():
    Path("a.pgm").write_text("P2\n2 1\n9\n1 9\n")
    raster = read("a.pgm")
    with pytest.raises(FileError, match="from 0 to 9, and cannot hold 10"):
        write(fp.Raster(replace(unwrapped(raster), data=np.asarray(raster) + 1)), "b.pgm")
    Path("a.pgm").write_text("P2\n2 1\n9\n1 10\n")
    with pytest.raises(FileError, match="damaged"):
        read("a.pgm")


@pytest.mark.parametrize("space", [b"\r\n", b"\r", b" ", b" \t\n", b"# a\n\n  # b\r"])
def test_a_text_pgm_may_have_any_white_space(space):
    Path("a.pgm").write_bytes(space.join([b"P2", b"2 2", b"255", b"1 2", b"3 4"]))
    assert read("a.pgm").values.tolist() == [[1, 2], [3, 4]]


def test_a_text_pbm_has_one_for_black():
    Path("a.pbm").write_text("P1\n3 2\n1 0 0\n011\n")
    write(raster := read("a.pbm"), "b.pbm")
    assert raster.values.tolist() == [[1, 0, 0], [0, 1, 1]]
    assert np.array_equal(seen("b.pbm"), seen("a.pbm"))


@pytest.mark.parametrize("dtype", [bool, "u1", "i8", "f4"])
@pytest.mark.parametrize("top", [1, 2])
@pytest.mark.filterwarnings("ignore::floodplane._errors.Note")
def test_zeros_and_ones_keep_their_numbers_in_a_pbm(dtype, top):
    np.save("a.npy", data := noise((6, 9), top, dtype))
    write(read("a.npy"), "b.pbm")
    write(read("b.pbm"), "c.npy")
    write(read("a.npy") > 0, "mask.pbm")
    assert np.array_equal(np.load("c.npy"), data)
    assert np.array_equal(seen("b.pbm")[..., 0] == 0, data)
    assert Path("mask.pbm").read_bytes() == Path("b.pbm").read_bytes()


def test_sixteen_bits_go_from_pnm_to_tiff_and_back():
    tifffile.imwrite("a.tif", data := noise((4, 5, 3), 65536, "u2"))
    write(read("a.tif"), "b.ppm")
    write(read("b.ppm"), "c.tif")
    assert np.array_equal(tifffile.imread("c.tif"), data)


@pytest.mark.parametrize("one", [b"P5\n1 1\n255\na", b"P2\n1 1\n255\n7\n", b"P1\n2 1\n01\n"])
def test_several_pictures_in_a_pnm_are_refused(one):
    Path("a.pnm").write_bytes(one * 2)
    with pytest.raises(FileError, match="several pictures"):
        read("a.pnm")


@pytest.mark.parametrize("suffix", ["png", "gif", "webp"])
def test_an_animation_is_refused(suffix):
    first, second = (Image.new("RGB", (3, 3), color) for color in ("red", "blue"))
    first.save(f"a.{suffix}", save_all=True, append_images=[second], lossless=True)
    with pytest.raises(FileError, match="animation"):
        read(f"a.{suffix}")


def test_the_further_pictures_of_a_camera_are_named():
    picture("RGB").save("a.jpg", "MPO", save_all=True, append_images=[picture("RGB")])
    with pytest.warns(Note, match="further pictures"):
        write(read("a.jpg"), "b.png")


def assert_not_kept(name, what):
    before = Path(name).read_bytes()
    with pytest.raises(FileError, match=f"{what} would be lost"):
        write(read(name), name)
    assert Path(name).read_bytes() == before
    for other in (f"other-{name}", "other.tif"):
        with pytest.warns(Note, match=what):
            write(read(name), other)
        assert b"SECRET" not in Path(other).read_bytes()


@pytest.mark.parametrize("name", ["a.png", "a.gif", "a.bmp", "a.ppm", "a.webp"])
def test_trailing_bytes_are_not_lost_in_silence(name):
    picture("RGB").save(name)
    write(read(name), name)
    Path(name).write_bytes(Path(name).read_bytes() + b"SECRET")
    assert_not_kept(name, "trailing bytes")


@pytest.mark.parametrize(
    ("block", "what"),
    [
        (b"!\xff\x0bICCRGBG1012", "ICC profile"),
        (b"!\xff\x0bSOMEAPP 1.0", "unknown extensions"),
        (b"!\xfe", "closing comment"),
    ],
)
def test_the_extensions_of_a_gif_are_not_lost_in_silence(block, what):
    picture("P").save("a.gif", loop=0)
    Path("a.gif").write_bytes(Path("a.gif").read_bytes()[:-1] + block + b"\6SECRET\0;")
    assert_not_kept("a.gif", what)


def test_the_chunks_of_a_webp_are_not_lost_in_silence():
    picture("RGB").save("a.webp", xmp=b"<x/>.")
    body = Path("a.webp").read_bytes()[8:] + b"mine\6\0\0\0SECRET"
    Path("a.webp").write_bytes(b"RIFF" + struct.pack("<I", len(body)) + body)
    with pytest.raises(FileError, match="'mine' chunk would be lost"):
        write(read("a.webp"), "a.webp")


def camera_tags():
    """An orientation, a maker, a date, a maker note, a latitude and a thumbnail."""
    exif = Image.Exif()
    exif.update({274: 6, 271: "SECRET"})
    exif.get_ifd(0x8769).update({36867: "2020:01:02 03:04:05", 37500: b"OLD PIXELS"})
    exif.get_ifd(0x8825)[1] = "N"
    block = bytearray(exif.tobytes()[6:])
    struct.pack_into(">I", block, 10 + 12 * block[9], len(block))
    block += struct.pack(">H2H2I2H3I", 2, 513, 4, 1, len(block) + 30, 514, 4, 1, 10, 0)
    return bytes(block) + b"OLD PIXELS"


def save_tagged(name):
    xmp = b'<x a="SECRET" GImage:Data="OLD PIXELS"><xap:Thumbnails>OLD PIXELS</xap:Thumbnails></x>'
    text = PngImagePlugin.PngInfo()
    text.add_itxt("XML:com.adobe.xmp", xmp.decode())
    picture("P").save(name, exif=camera_tags(), xmp=xmp, pnginfo=text, comment="SECRET")


@pytest.mark.parametrize("name", ["a.png", "a.webp"])
def test_an_edit_keeps_the_tags_but_no_preview(name):
    save_tagged(name)
    assert Path(name).read_bytes().count(b"OLD PIXELS") == 4
    write(read(name), name)
    assert b"OLD PIXELS" not in Path(name).read_bytes()
    with Image.open(name) as image:
        exif = image.getexif()
        assert image.info["xmp"] == b'<x a="SECRET"></x>'
    assert (exif[274], exif[271], exif.get_ifd(0x8825)) == (6, "SECRET", {1: "N"})
    assert exif.get_ifd(0x8769) == {36867: "2020:01:02 03:04:05"}


@pytest.mark.parametrize("name", ["a.png", "a.webp"])
@pytest.mark.parametrize(
    "exif", [camera_tags()[:30], struct.pack("<4sIH2H3I", b"II*\0", 8, 1, 0x8769, 4, 1, 8, 0)]
)
def test_exif_that_is_cut_off_or_runs_in_a_circle_is_named(name, exif):
    picture("RGB").save(name, exif=exif)
    with pytest.raises(FileError, match="damaged EXIF tags would be lost"):
        write(read(name), name)


@pytest.mark.parametrize("suffix", ["png", "webp", "gif", "pgm"])
@pytest.mark.filterwarnings("error")
def test_a_new_quantity_keeps_only_the_orientation(suffix):
    if suffix == "pgm":
        Path("a.pgm").write_bytes(b"P5\n# SECRET\n9 6\n255\n" + bytes(54))
    else:
        save_tagged(f"a.{suffix}")
    write(read(f"a.{suffix}").with_values(noise((6, 9)) > 99), f"b.{suffix}")
    assert b"SECRET" not in Path(f"b.{suffix}").read_bytes()
    with Image.open(f"b.{suffix}") as image:
        assert dict(image.getexif()) == ({274: 6} if suffix in ("png", "webp") else {})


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
    picture("RGB").save("a.jpg")
    assert [unwrapped(read(n)).coding.is_lossy for n in ("a.jpg", "a.webp", "b.webp")] == [
        True,
        True,
        False,
    ]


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
    with Image.open("b.gif") as image:
        assert image.info["comment"] == b"mine"
    with pytest.warns(Note, match="comment"):
        write(read("a.gif"), "b.png")


@pytest.mark.parametrize("suffix", ["png", "gif", "bmp", "ppm", "pbm", "webp", "jfif"])
@pytest.mark.filterwarnings("ignore::floodplane._errors.Note")
def test_a_file_cut_anywhere_is_never_another_picture(suffix):
    picture("1" if suffix == "pbm" else "RGB").save(f"a.{suffix}")
    whole, data = Path(f"a.{suffix}").read_bytes(), read(f"a.{suffix}").values
    for end in range(0, len(whole), 3):
        Path(f"cut.{suffix}").write_bytes(whole[:end])
        with contextlib.suppress(FileError):
            assert np.array_equal(read(f"cut.{suffix}").values, data)
