"""PNG at every depth, with its other chunks kept byte for byte.

Libraries that write whole files change the depth or drop most chunks, so only codecs are used.
"""

import struct
import zlib
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from floodplane._color.model import Colors
from floodplane._color.picture import Picture
from floodplane._io.contract import Output, Reading
from floodplane._io.errors import FormatError, check_size, lose
from floodplane._io.exif import exif_orientation, exif_to_write, xmp_without_previews
from floodplane._io.formats.png import stream
from floodplane._io.formats.png.stream import Chunk
from floodplane._io.narrowing import ANIMATION, NUMBERS_MARK, as_picture, in_whole_bytes
from floodplane._raster.raster_data import RasterData
from floodplane._raster.records import Axes, Look
from floodplane._raster.source import Source

_COLOR_TYPES: dict[int, tuple[Literal["gray", "rgb", "palette"], bool, tuple[int, ...]]] = {
    0: ("gray", False, (1, 2, 4, 8, 16)),
    2: ("rgb", False, (8, 16)),
    3: ("palette", False, (1, 2, 4, 8)),
    4: ("gray", True, (8, 16)),
    6: ("rgb", True, (8, 16)),
}
_SAMPLE_CHUNKS = {b"sBIT", b"bKGD", b"PLTE"}  # void once the samples' layout changes
_COLOR_SPACE = {b"gAMA", b"cHRM", b"sRGB", b"cICP", b"mDCV"}
_SIZES = {b"pHYs", b"sCAL"}
_TEXT = {b"tEXt", b"zTXt", b"iTXt"}
_KEPT = {*_SAMPLE_CHUNKS, b"iCCP", b"cLLI", b"sPLT", b"pCAL", b"sTER"}
_TRAILING = "trailing bytes"
_INCH = 0.0254
# The case of its letters makes it optional and private, and has other editors drop it.
_NUMBERS_CHUNK = b"flPN"


class _Header(NamedTuple):
    colors: Colors
    before: list[Chunk]
    after: list[Chunk]
    """An editor may not move a chunk that it does not know past the pixels."""
    exif: bytes | None


class _Layout(NamedTuple):
    chunks: dict[bytes, bytes]
    """Those of the colour space and the pixels' size."""


def read(path: Path, reading: Reading) -> RasterData:
    chunks, rest = stream.split(path.read_bytes())
    first, names = dict(reversed(chunks)), [name for name, _ in chunks]
    if b"fdAT" in first:
        raise FormatError(ANIMATION)
    for name in first.keys() - {b"IHDR", b"PLTE", b"IDAT"}:
        if name[:1].isupper():
            raise FormatError(f"its pixels depend on an unknown chunk, {name.decode('latin-1')}")
    width, height, bits, kind = struct.unpack(">2I2B3x", first[b"IHDR"])
    model, alpha, depths = _COLOR_TYPES.get(kind, ("gray", False, ()))
    if bits not in depths:
        raise FormatError(f"its header is damaged (colour type {kind} at {bits} bits)")
    colors = Colors(model, bits, alpha, are_numbers=_NUMBERS_CHUNK in first)
    colors = _with_transparency(colors, first.get(b"PLTE"), first.get(b"tRNS"))
    shape = (height, width, colors.channels)
    check_size(shape, 1 + (bits > 8), reading.max_bytes)
    data = stream.decode(chunks, shape, colors)
    if colors.palette is not None and data.max() >= len(colors.palette):
        raise FormatError(f"a pixel has index {data.max()}, past the end of the palette")

    pixels, exif = names.index(b"IDAT"), first.get(b"eXIf")
    header = _Header(colors, _to_copy(chunks[:pixels]), _to_copy(chunks[pixels:]), exif)
    layout = _Layout({name: first[name] for name in names if name in _COLOR_SPACE | _SIZES})
    kinds = {"gamma and colour space": _COLOR_SPACE, "text and EXIF tags": {*_TEXT, b"eXIf"}}
    extras = [what for what, each in kinds.items() if each & first.keys()]
    if any(rest):
        extras.append(_TRAILING)
    source = Source(header, layout, tuple(extras))
    profile = _inflated(first[b"iCCP"].partition(b"\0")[2][1:]) if b"iCCP" in first else None
    look = Look(colors, profile, _dpi(first.get(b"pHYs", b"")), exif_orientation(exif), True)
    data, roles = (data, "yxc") if colors.channels > 1 else (data[..., 0], "yx")
    return RasterData(data, Axes(roles), look=look, source=source)


def _to_copy(chunks: list[Chunk]) -> list[Chunk]:
    """Choose the chunks that an edit keeps. A small last letter marks one as safe to copy."""
    kept = (chunk for chunk in chunks if chunk[0] in _KEPT or chunk[0][3:].islower())
    return [chunk for chunk in kept if chunk[0] not in (b"pHYs", b"eXIf")]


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


def _inflated(packed: bytes) -> bytes:
    return zlib.decompressobj().decompress(packed, 64 << 20)


def _dpi(body: bytes) -> tuple[float, float] | None:
    x, y, in_metres = struct.unpack(">2IB", body) if len(body) == 9 else (0, 0, 0)
    return (x * _INCH, y * _INCH) if in_metres and x and y else None


def write(raster: RasterData, output: Output) -> None:
    picture = as_picture(raster, "PNG")
    samples, colors = picture.picture
    kind = next(k for k, v in _COLOR_TYPES.items() if v[:2] == (colors.model, colors.alpha))
    if colors.palette is not None:
        colors = replace(colors, bits=next(b for b in (1, 2, 4, 8) if b >= min(colors.bits, 8)))
    elif colors.bits not in _COLOR_TYPES[kind][2]:
        samples, colors = (picture := in_whole_bytes(picture, "PNG")).picture
    old = raster.source.header_as(_Header) or _Header(colors, [], [], None)
    if _TRAILING in raster.source.extras:
        lose(_TRAILING)
    before, after = (list(_still_true(each, old, picture)) for each in (old.before, old.after))
    made = _from_records(raster, colors, old.exif)
    if Picture(samples, colors).needs_mark:
        made[_NUMBERS_CHUNK] = NUMBERS_MARK.encode()
    before += [chunk for chunk in made.items() if chunk[0] not in dict(before + after)]
    before.sort(key=lambda chunk: {b"PLTE": 1, b"tRNS": 2, b"bKGD": 2}.get(chunk[0], 0))
    start = b"IHDR", struct.pack(">2I2B3x", *samples.shape[1::-1], colors.bits, kind)
    chunks = chain([start], before, stream.encode(samples, colors), after, [stream.END])
    with output.draft.open("wb") as file:
        file.writelines(stream.joined(chunks))


def _from_records(raster: RasterData, colors: Colors, exif: bytes | None) -> dict[bytes, bytes]:
    look, layout = raster.look, raster.source.layout_as(_Layout)
    stored = layout.chunks if layout else {}
    has_colors = look.colors or not raster.source.is_new
    made = {name: body for name, body in stored.items() if has_colors or name in _SIZES}
    if look.icc_profile:
        made[b"iCCP"] = b"ICC profile\0\0" + zlib.compress(look.icc_profile)
    if look.dpi:
        x, y = (min(round(dots / _INCH), 2**31 - 1) for dots in look.dpi)
        made[b"pHYs"] = struct.pack(">2IB", x, y, 1)
    made[b"eXIf"] = exif_to_write(exif, look.orientation)
    if colors.palette is not None:
        made[b"PLTE"] = colors.palette[:, :3].tobytes()
        made[b"tRNS"] = colors.palette[:, 3].tobytes().rstrip(b"\xff")
    elif colors.key is not None:
        made[b"tRNS"] = np.array(colors.key, ">u2").tobytes()
    return {name: body for name, body in made.items() if body}


def _still_true(chunks: list[Chunk], old: _Header, picture: RasterData) -> Iterator[Chunk]:
    was, now = old.colors, picture.picture.colors
    void = set() if picture.look.icc_profile else {b"iCCP"}
    if was.palette is not None and now.palette is not None:
        void |= {b"PLTE"} if np.array_equal(was.palette, now.palette) else {b"PLTE", b"sBIT"}
    elif str(was) != str(now):
        void |= _SAMPLE_CHUNKS
    for name, body in chunks:
        if name in _TEXT and body.startswith(b"Raw profile type "):
            lose("raw profiles")  # ImageMagick's and Exiv2's hex dumps, thumbnails and all
        elif name in _TEXT and body.startswith(b"XML:com.adobe.xmp\0"):
            yield _xmp_without_previews(name, body)
        elif name not in void:
            yield name, body


def _xmp_without_previews(name: bytes, body: bytes) -> Chunk:
    keyword, _, text = body.partition(b"\0")
    if name == b"iTXt":  # two bytes on compression, a language and a translated keyword
        is_packed, text = text[0], text[2:].split(b"\0", 2)[-1]
        text = _inflated(text) if is_packed else text
    elif name == b"zTXt":
        text = _inflated(text[1:])
    clean = xmp_without_previews(text)
    return (name, body) if clean == text else (b"iTXt", keyword + bytes(5) + clean)
