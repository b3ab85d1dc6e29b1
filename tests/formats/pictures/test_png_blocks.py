"""A large PNG is decoded in blocks of rows, each of which leans on the row above it."""

import imagecodecs
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import floodplane as fp
from floodplane._io.formats.png import stream


@pytest.fixture(autouse=True)
def _small_blocks(monkeypatch):
    monkeypatch.setattr(stream, "_BLOCK_BYTES", 1)
    monkeypatch.setattr(stream, "_DECODED_BYTES", 100)


@pytest.mark.parametrize("kind", ["NONE", "SUB", "UP", "AVG", "PAETH"])
@pytest.mark.parametrize("dtype", ["u1", "u2"])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_every_filter(tmp_path, kind, dtype, channels):
    samples = np.random.default_rng(0).integers(0, 2**16, (23, 11, channels)).astype(dtype)
    content = imagecodecs.png_encode(samples, filter=imagecodecs.PNG.FILTER[kind])
    (tmp_path / "a.png").write_bytes(content)
    assert_array_equal(fp.open(tmp_path / "a.png").values, samples.squeeze())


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
