"""A PNG is decoded in blocks of rows, each of which leans on the row above it."""

import struct
import zlib

import imagecodecs
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import floodplane as fp
from floodplane._io.formats.png import stream


@pytest.fixture(autouse=True, params=[1, 1 << 20], ids=["two threads", "one"])
def _small_blocks(monkeypatch, request):
    monkeypatch.setattr(stream, "_BLOCK_BYTES", request.param)
    monkeypatch.setattr(stream, "_DECODED_BYTES", 100)


@pytest.mark.parametrize("kind", ["NONE", "SUB", "UP", "AVG", "PAETH"])
@pytest.mark.parametrize("dtype", ["u1", "u2"])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_every_filter(tmp_path, kind, dtype, channels):
    samples = np.random.default_rng(0).integers(0, 2**16, (23, 11, channels)).astype(dtype)
    content = imagecodecs.png_encode(samples, filter=imagecodecs.PNG.FILTER[kind])
    (tmp_path / "a.png").write_bytes(content)
    assert_array_equal(fp.open(tmp_path / "a.png").values, samples.squeeze())


@pytest.mark.parametrize("shape", [(1, 1), (1, 300), (300, 1), (40, 9)])
def test_blocks_with_one_filter_between_blocks_with_several(tmp_path, shape):
    rng = np.random.default_rng(1)
    lines = rng.integers(0, 256, (shape[0], 1 + shape[1]), np.uint8)
    lines[:, 0] = np.repeat([1, 4, 0, 2, 1, 3], 1 + shape[0] // 6)[: shape[0]]
    header = struct.pack(">2I2B3x", *shape[::-1], 8, 0)
    chunks = [(b"IHDR", header), (b"IDAT", zlib.compress(lines.tobytes())), stream.END]
    (tmp_path / "a.png").write_bytes(content := b"".join(stream.joined(chunks)))
    assert_array_equal(fp.open(tmp_path / "a.png").values, imagecodecs.png_decode(content))


@pytest.mark.parametrize("methods", [b"\1\0\0", b"\0\1\0", b"\0\0\2"])
def test_unknown_methods_are_refused(tmp_path, methods):
    ((name, header), pixels), _ = stream.split(imagecodecs.png_encode(np.zeros((4, 4), np.uint8)))
    chunks = [(name, header[:10] + methods), pixels, stream.END]
    (tmp_path / "a.png").write_bytes(b"".join(stream.joined(chunks)))
    with pytest.raises(ValueError, match="header is damaged"):
        fp.open(tmp_path / "a.png")


def test_chunks_of_a_few_bytes_and_of_none(tmp_path):
    samples = np.random.default_rng(0).integers(0, 9, (40, 40), np.uint8)
    (header, (name, body)), _ = stream.split(imagecodecs.png_encode(samples))
    parts = [(name, bytes(body[at : at + 3])) for at in range(0, len(body), 3)]
    chunks = [header, *parts[:9], *[(name, b"")] * 99, *parts[9:], stream.END]
    (tmp_path / "a.png").write_bytes(b"".join(stream.joined(chunks)))
    assert_array_equal(fp.open(tmp_path / "a.png").values, samples)


@pytest.mark.parametrize(
    "damage",
    [
        lambda body: body[: len(body) // 2],
        lambda body: body[:2] + b"\xff" + body[3:],
        lambda body: body[:-4] + bytes(4),
    ],
    ids=["cut", "garbled", "wrong checksum"],
)
def test_damaged_pixels_in_sound_chunks(tmp_path, damage):
    samples = np.random.default_rng(0).integers(0, 256, (40, 40), np.uint8)
    (header, (name, body)), _ = stream.split(imagecodecs.png_encode(samples))
    chunks = [header, (name, damage(bytes(body))), stream.END]
    (tmp_path / "a.png").write_bytes(b"".join(stream.joined(chunks)))
    with pytest.raises(ValueError, match="damaged"):
        fp.open(tmp_path / "a.png")
