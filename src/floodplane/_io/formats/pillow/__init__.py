"""JPEG, WebP, GIF and BMP through Pillow. All but JPEG are written, and only without loss."""

import io
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import BmpImagePlugin, GifImagePlugin, Image, ImageFile

from floodplane._color.model import Colors
from floodplane._color.picture import Picture
from floodplane._io.contract import Reading
from floodplane._io.errors import FormatError, check_size
from floodplane._io.exif import exif_orientation
from floodplane._io.formats.pillow import containers, jpeg, webp
from floodplane._io.formats.pillow.containers import COLORS
from floodplane._io.formats.pillow.writing import write as write
from floodplane._io.header_sizes import LZW_RATIO, check_ratio
from floodplane._io.narrowing import ANIMATION
from floodplane._raster.orientation import turn_upright
from floodplane._raster.raster_data import RasterData
from floodplane._raster.records import Axes, Coding, Look
from floodplane._raster.source import Source

# By a file's first two bytes. `Image.open` would apply Pillow's limit on pixels in place of ours.
_PLUGINS: dict[bytes, type[ImageFile.ImageFile]] = {
    b"BM": BmpImagePlugin.BmpImageFile,
    b"GI": GifImagePlugin.GifImageFile,
}
_DECODERS = {b"RI": webp.decode, jpeg.START: jpeg.decode}
_TAGS = {"exif": "EXIF tags", "xmp": "XMP tags", "comment": "comment", "photoshop": "IPTC tags"}


def read(path: Path, reading: Reading) -> RasterData:
    content = path.read_bytes()
    decode = _DECODERS.get(content[:2], _decode_gif_or_bmp)
    try:
        (samples, colors), info, unread, is_lossy = decode(content, reading.max_bytes)
    except SyntaxError as error:  # Pillow's word for a header that it cannot parse
        raise FormatError(f"its header is cut off, damaged or unusual ({error})") from error
    tags = {key: info[key] for key in (*_TAGS, "loop", "duration", "background") if key in info}
    if containers.take_numbers_mark(content, tags):
        colors = replace(colors, are_numbers=True)
    extras = (*unread, *(words for key, words in _TAGS.items() if tags.get(key)))
    x, y = map(float, info.get("dpi", (0, 0)))
    dpi = (x, y) if x > 0 and y > 0 else None
    raster = RasterData(
        samples,
        Axes("yxc"),
        Coding(is_lossy=is_lossy),
        look=Look(None, info.get("icc_profile"), dpi, exif_orientation(info.get("exif")), True),
        source=Source(containers.Header(tags, unread), extras=extras),
    ).with_picture(Picture(samples, colors))
    return turn_upright(raster) if content.startswith(jpeg.START) else raster


def _decode_gif_or_bmp(content: bytes, max_bytes: int) -> containers.Decoded:
    with _opened(content, max_bytes) as image:
        _check_size(content, (image.height, image.width, len(image.getbands())), max_bytes)
        containers.check_whole(content, image)
        if getattr(image, "is_animated", False):
            raise FormatError(ANIMATION)
        unread = tuple(dict.fromkeys(containers.unread(content, image)))
        picture = _picture(image, content)
    info = {str(key): value for key, value in image.info.items()}
    return containers.Decoded(picture, info, unread, is_lossy=False)


def _opened(content: bytes, max_bytes: int) -> ImageFile.ImageFile:
    """Read a picture's header."""
    if content.startswith(b"GIF"):  # Pillow takes memory for a frame as it opens the file
        _check_size(content, containers.gif_shape(content), max_bytes)
    try:
        return _PLUGINS[content[:2]](io.BytesIO(content))
    except Image.DecompressionBombError as error:  # for some frames of a GIF
        raise FormatError(
            "it has more pixels than Pillow is set to read; save it as PNG or TIFF, "
            "or in Python raise PIL.Image.MAX_IMAGE_PIXELS"
        ) from error


def _check_size(content: bytes, shape: tuple[int, ...], max_bytes: int) -> None:
    """Refuse a picture that is too large, or that its file is too short for."""
    check_size(shape, 1, max_bytes)
    check_ratio(shape[0] * shape[1], len(content), LZW_RATIO)


def _at_its_own_depth(bmp: ImageFile.ImageFile, content: bytes) -> Image.Image:
    """Decode a BMP. Pillow takes a palette of greys for their usual depth, whatever the file's."""
    codec, _, offset, arguments = bmp.tile[0]
    bits = content[24 if content[14] == 12 else 28]
    if codec != "raw" or {"1": 1, "L": 8}.get(bmp.mode, bits) == bits:
        return bmp
    assert isinstance(arguments, tuple)
    layout = ("P" if bits == 8 else f"P;{bits}", *arguments[1:])
    indices = Image.frombytes("P", bmp.size, content[offset:], "raw", layout)
    indices.putpalette(np.repeat((0, 255) if bmp.mode == "1" else range(256), 3).tolist())
    return indices


def _picture(file: ImageFile.ImageFile, content: bytes) -> Picture:
    image = _at_its_own_depth(file, content) if file.format == "BMP" else file
    data = np.asarray(image).reshape(image.height, image.width, -1).astype(np.uint8, copy=False)
    clear = image.info.get("transparency")
    if image.mode != "P":
        colors = COLORS[image.mode] if clear is None else Colors("gray", 8, key=(clear,))
        return Picture(data, colors)
    table = np.reshape(image.getpalette() or [], (-1, 3))[:256]
    # Viewers show an index past the end of the palette as black.
    palette = np.zeros((max(len(table), int(data.max()) + 1, (clear or 0) + 1), 4), np.uint8)
    palette[: len(table), :3] = table
    palette[:, 3] = 255 * (np.arange(len(palette)) != clear)
    return Picture(data, Colors("palette", 8, palette=palette))
