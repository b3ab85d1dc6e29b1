import struct
import zlib

import numpy as np
import png
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms

from floodplane._errors import Note
from floodplane._io import files
from floodplane._io.errors import FileError
from floodplane._raster.raster import Raster

LAYOUTS = [(1, bits) for bits in (1, 2, 4)] + [(n, bits) for n in (1, 2, 3, 4) for bits in (8, 16)]


def save(path, samples, bits, **options):
    height, width, channels = samples.shape
    writer = png.Writer(
        width, height, greyscale=channels < 3, alpha=channels % 2 == 0, bitdepth=bits, **options
    )
    with path.open("wb") as file:
        writer.write(file, samples.reshape(height, -1).tolist())


def load(path):
    width, height, rows, info = png.Reader(bytes=path.read_bytes()).read()
    return np.array([list(row) for row in rows]).reshape(height, width, -1), info


@given(
    st.sampled_from(LAYOUTS), st.integers(1, 19), st.integers(1, 19), st.booleans(), st.booleans()
)
def test_samples_survive_at_every_depth(tmp_path, layout, height, width, interlace, blank):
    channels, bits = layout
    samples = np.random.default_rng(width).integers(
        1 if blank else 1 << bits, size=(height, width, channels)
    )
    save(tmp_path / "in.png", samples, bits, interlace=interlace)
    raster = files.read(tmp_path / "in.png")
    assert np.array_equal(raster.samples, samples)
    files.write(raster, tmp_path / "out.png")
    written, info = load(tmp_path / "out.png")
    assert np.array_equal(written, samples)
    assert info["bitdepth"] == bits


def test_blocks_deflated_apart_join_into_one_stream(tmp_path):
    steps = np.random.default_rng(0).integers(3, size=(1100, 900, 3), dtype=np.uint8)
    data = steps.cumsum(axis=0, dtype=np.uint8)
    files.write(Raster(data, channel_axis=-1), tmp_path / "big.png")
    assert np.array_equal(Image.open(tmp_path / "big.png"), data)
    chunks = png.Reader(bytes=(tmp_path / "big.png").read_bytes()).chunks()
    parts = [body for name, body in chunks if name == b"IDAT"]
    assert len(parts) > 3
    assert len(zlib.decompress(b"".join(parts))) == data.size + 1100


@pytest.mark.parametrize("interlace", [False, True])
def test_too_few_rows_are_an_error_and_not_black(tmp_path, interlace):
    path = tmp_path / "short.png"
    save(path, np.full((8, 8, 1), 9), 8, interlace=interlace)
    chunks = [
        (name, zlib.compress(zlib.decompress(body)[:-9]) if name == b"IDAT" else body)
        for name, body in png.Reader(bytes=path.read_bytes()).chunks()
    ]
    with path.open("wb") as file:
        png.write_chunks(file, chunks)
    with pytest.raises(FileError, match=r"fewer pixels|damaged"):
        files.read(path)


@pytest.mark.parametrize(("side", "cause"), [(2_000_000, "--max-bytes"), (100_000, "far fewer")])
def test_a_false_header_is_refused_before_decoding(tmp_path, side, cause):
    header = struct.pack(">2I5B", side, side, 8, 0, 0, 0, 0)
    with (tmp_path / "huge.png").open("wb") as file:
        png.write_chunks(file, [(b"IHDR", header), (b"IDAT", zlib.compress(b"0")), (b"IEND", b"")])
    with pytest.raises(FileError, match=cause):
        files.read(tmp_path / "huge.png")


@pytest.mark.parametrize("source", ["a.png", "a.tif", "a.jpg"])
@pytest.mark.parametrize("target", ["b.png", "b.tif"])
def test_profile_and_resolution_are_kept(tmp_path, source, target):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    Image.new("RGB", (5, 4), "red").save(tmp_path / source, icc_profile=profile, dpi=(300, 150))
    files.write(files.read(tmp_path / source), tmp_path / target)
    with Image.open(tmp_path / target) as image:
        assert image.info["icc_profile"] == profile
        assert [round(float(dots)) for dots in image.info["dpi"]] == [300, 150]


def test_only_chunks_that_stay_true_are_copied(tmp_path):
    save(tmp_path / "a.png", np.zeros((2, 2, 1), int), 8)
    header, *rest = png.Reader(bytes=(tmp_path / "a.png").read_bytes()).chunks()
    with (tmp_path / "a.png").open("wb") as file:
        png.write_chunks(file, [header, (b"iDOT", b"offsets"), (b"miNe", b"notes"), *rest])
    files.write(files.read(tmp_path / "a.png"), tmp_path / "b.png")
    names = {name for name, _ in png.Reader(bytes=(tmp_path / "b.png").read_bytes()).chunks()}
    assert names == {b"IHDR", b"miNe", b"IDAT", b"IEND"}


def test_an_animation_says_that_it_loses_frames(tmp_path):
    first, second = (Image.new("L", (3, 3), level) for level in (1, 2))
    first.save(tmp_path / "a.png", save_all=True, append_images=[second])
    with pytest.warns(Note, match="first frame"):
        files.write(files.read(tmp_path / "a.png"), tmp_path / "b.png")
    with Image.open(tmp_path / "b.png") as image:
        assert (image.n_frames, image.getpixel((0, 0))) == (1, 1)


def test_derived_numbers_keep_no_chunk_that_spoke_of_the_old_ones(tmp_path):
    place = {"x_pixels_per_unit": 5, "y_pixels_per_unit": 5, "unit_is_meter": True}
    save(tmp_path / "a.png", np.zeros((1, 2, 1), int), 7, gamma=0.5, transparent=1, **place)
    labels = files.read(tmp_path / "a.png").derived(np.int32([[1, 200]]))
    with pytest.warns(Note, match="no int32, so the numbers are stored as uint8"):
        files.write(labels, tmp_path / "b.png")
    names = {name for name, _ in png.Reader(bytes=(tmp_path / "b.png").read_bytes()).chunks()}
    assert names == {b"IHDR", b"pHYs", b"IDAT", b"IEND"}
    assert np.asarray(Image.open(tmp_path / "b.png")).tolist() == [[1, 200]]
