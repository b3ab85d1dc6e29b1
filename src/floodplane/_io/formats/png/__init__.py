"""PNG at every depth, with its other chunks kept byte for byte.

Pillow's `open` and `save` cut 16-bit colour to 8 bits, stretch 2- and 4-bit grey and drop most
chunks. So pypng splits and joins the chunks, and only the scanlines go through Pillow's decoder.
"""

import struct
import zlib
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import png  # type: ignore[import-untyped]

from floodplane._color.model import Colors
from floodplane._color.picture import Picture
from floodplane._errors import note
from floodplane._io.errors import CUT_OFF, FormatError, check_size
from floodplane._io.formats.png import scanlines
from floodplane._io.narrowing import as_picture, in_whole_bytes
from floodplane._raster.orientation import exif_orientation
from floodplane._raster.raster import Raster

_COLOR_TYPES: dict[int, tuple[Literal["gray", "rgb", "palette"], bool, tuple[int, ...]]] = {
    0: ("gray", False, (1, 2, 4, 8, 16)),
    2: ("rgb", False, (8, 16)),
    3: ("palette", False, (1, 2, 4, 8)),
    4: ("gray", True, (8, 16)),
    6: ("rgb", True, (8, 16)),
}
_SAMPLE_CHUNKS = {b"sBIT", b"bKGD", b"hIST", b"PLTE"}  # void once the samples' layout changes
_COLOR_SPACE = {b"gAMA", b"cHRM", b"sRGB", b"cICP", b"mDCV", b"cLLI"}
_TEXT = {b"tEXt", b"zTXt", b"iTXt", b"eXIf"}
_KNOWN = {*_SAMPLE_CHUNKS, *_COLOR_SPACE, b"iCCP", b"sPLT", b"tIME", b"sCAL", b"pCAL", b"sTER"}
_INCH = 0.0254


class _Chunk(NamedTuple):
    name: bytes
    body: bytes


@dataclass(frozen=True)
class _Record:
    colors: Colors
    chunks: list[_Chunk]
    """All but those that are made afresh from the raster."""


def read(path: Path, max_bytes: int) -> Raster:
    chunks = _split(path.read_bytes())
    first = {chunk.name: chunk.body for chunk in reversed(chunks)}
    width, height, bits, kind, _, _, interlace = struct.unpack(">2I5B", first[b"IHDR"])
    model, alpha, depths = _COLOR_TYPES.get(kind, ("gray", False, ()))
    if bits not in depths or interlace > 1:
        raise FormatError(f"its header is damaged (colour type {kind} at {bits} bits)")
    colors = _with_transparency(Colors(model, bits, alpha), first.get(b"PLTE"), first.get(b"tRNS"))
    shape = (height, width, colors.channels)
    check_size(shape, 1 + (bits > 8), max_bytes)
    stream = b"".join(chunk.body for chunk in chunks if chunk.name == b"IDAT")
    data = scanlines.decode(stream, shape, bits, interlace)
    if colors.palette is not None and data.max() >= len(colors.palette):
        raise FormatError(f"a pixel has index {data.max()}, past the end of the palette")
    if b"acTL" in first:
        note("it is an animation, and only its first frame is read and written")

    # A small last letter marks a chunk as safe to copy. Others, such as Apple's index into the
    # pixel stream, may be wrong for new pixels.
    kept = [chunk for chunk in chunks if chunk.name in _KNOWN or chunk.name[3:].islower()]
    extras = {"gamma and colour space": _COLOR_SPACE, "text and EXIF tags": _TEXT}
    raster = Raster(
        data,
        native=_Record(colors, kept),
        extras=tuple(what for what, names in extras.items() if names & first.keys()),
        icc_profile=_read_profile(first[b"iCCP"]) if b"iCCP" in first else None,
        dpi=_read_dpi(first.get(b"pHYs", b"")),
        orientation=exif_orientation(first[b"eXIf"]) if b"eXIf" in first else 1,
    )
    return raster.with_picture(Picture(data, colors))


def write(raster: Raster, path: Path) -> None:
    raster = _as_png(raster)
    colors = raster.colors
    assert colors is not None
    samples = raster.samples
    height, width, _ = samples.shape
    kind = next(k for k, v in _COLOR_TYPES.items() if v[:2] == (colors.model, colors.alpha))
    header = _Chunk(b"IHDR", struct.pack(">2I5B", width, height, colors.bits, kind, 0, 0, 0))
    stream = (_Chunk(b"IDAT", part) for part in scanlines.encode(samples, colors))
    with path.open("wb") as file:
        png.write_chunks(file, chain([header], _metadata(raster, colors), stream, [(b"IEND", b"")]))


def _split(content: bytes) -> list[_Chunk]:
    try:
        return [_Chunk(*chunk) for chunk in png.Reader(bytes=content).chunks()]
    except png.Error as error:
        if b"IEND" not in content:
            raise FormatError(CUT_OFF) from error
        raise FormatError(f"it is damaged ({error.args[0]})") from error


def _with_transparency(colors: Colors, table: bytes | None, clear: bytes | None) -> Colors:
    if colors.model == "palette":
        if not table:
            raise FormatError("it is damaged: its palette is missing")
        palette = np.full((len(table) // 3, 4), 255, np.uint8)
        palette[:, :3] = np.frombuffer(table, np.uint8).reshape(-1, 3)
        opacity = list((clear or b"")[: len(palette)])
        palette[: len(opacity), 3] = opacity
        return replace(colors, palette=palette)
    if clear and not colors.alpha:
        key = struct.unpack(f">{colors.channels}H", clear)
        return replace(colors, key=tuple(level & colors.peak for level in key))
    return colors


def _read_profile(body: bytes) -> bytes:
    return zlib.decompressobj().decompress(body.partition(b"\0")[2][1:], 64 << 20)


def _read_dpi(body: bytes) -> tuple[float, float] | None:
    x, y, in_metres = struct.unpack(">2IB", body) if len(body) == 9 else (0, 0, 0)
    return (x * _INCH, y * _INCH) if in_metres and x and y else None


def _as_png(raster: Raster) -> Raster:
    """The same cells in a layout that PNG has."""
    raster = as_picture(raster, "PNG")
    colors = raster.picture.colors
    if colors.palette is not None:
        bits = next(b for b in (1, 2, 4, 8) if b >= min(colors.bits, 8))
        return replace(raster, colors=replace(colors, bits=bits))
    gray = colors.model == "gray" and not colors.alpha
    if colors.bits in ((1, 2, 4, 8, 16) if gray else (8, 16)):
        if not colors.inverted:
            return raster
        if gray:
            return replace(
                raster, data=colors.peak - raster.data, colors=Colors("gray", colors.bits)
            )
    return in_whole_bytes(raster, "PNG")


def _metadata(raster: Raster, colors: Colors) -> list[_Chunk]:
    """The chunks before the pixels, in the order that the standard asks for."""
    if isinstance(raster.native, _Record):
        chunks = _still_true(raster.native, raster, colors)
    else:
        chunks = []
        if raster.icc_profile:
            chunks.append(_Chunk(b"iCCP", b"ICC profile\0\0" + zlib.compress(raster.icc_profile)))
        if raster.dpi:
            x, y = (min(round(dots / _INCH), 2**31 - 1) for dots in raster.dpi)
            chunks.append(_Chunk(b"pHYs", struct.pack(">2IB", x, y, 1)))
    if colors.palette is not None:
        chunks = [chunk for chunk in chunks if chunk.name != b"PLTE"]
        chunks.append(_Chunk(b"PLTE", colors.palette[:, :3].tobytes()))
        if opacity := colors.palette[:, 3].tobytes().rstrip(b"\xff"):
            chunks.append(_Chunk(b"tRNS", opacity))
    elif colors.key is not None:
        chunks.append(_Chunk(b"tRNS", np.array(colors.key, ">u2").tobytes()))
    late = {b"PLTE": 1, b"tRNS": 2, b"bKGD": 2, b"hIST": 2}
    return sorted(chunks, key=lambda chunk: late.get(chunk.name, 0))


def _still_true(record: _Record, raster: Raster, colors: Colors) -> list[_Chunk]:
    old = record.colors
    void = set()
    if colors.palette is not None and old.palette is not None:
        if not np.array_equal(colors.palette, old.palette):
            void |= {b"hIST", b"sBIT"}
    elif str(colors) != str(old):
        void |= _SAMPLE_CHUNKS
    if raster.is_derived:
        void |= _SAMPLE_CHUNKS | _COLOR_SPACE | {b"sPLT", b"pCAL"}
    if raster.icc_profile is None:
        void.add(b"iCCP")
    return [chunk for chunk in record.chunks if chunk.name not in void]
