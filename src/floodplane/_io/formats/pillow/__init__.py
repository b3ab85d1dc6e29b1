"""JPEG, WebP, GIF, BMP and PNM through Pillow. All but JPEG are written, and only without loss."""

import contextlib
import io
import re
import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from PIL import Image, ImageFile, UnidentifiedImageError

from floodplane._errors import note
from floodplane._io.checked_file import CheckedFile
from floodplane._io.errors import CUT_OFF, FormatError, check_size
from floodplane._io.formats.pillow import bmp, gif, pnm, webp
from floodplane._io.formats.pillow.images import raster_of
from floodplane._io.header_sizes import JPEG_RATIO, LZW_RATIO, TOO_FEW
from floodplane._raster.orientation import turn_upright
from floodplane._raster.raster import Raster

_READERS = {"GIF": gif.read, "BMP": bmp.read, "PPM": pnm.read}
_WRITERS = {".gif": gif.write, ".bmp": bmp.write, ".webp": webp.write}
# The most pixels that a byte can stand for, by how the file starts. A few bytes of WebP, or of JPEG
# with arithmetic coding, can truly be a blank picture of any size.
_BEST_RATIOS = {
    rb"\xff\xd8(?!.*\xff[\xc9\xca]\0.\x08)": JPEG_RATIO,
    rb"GIF|BM": LZW_RATIO,
    rb"P": 8,
}


def read(path: Path, max_bytes: int) -> Raster:
    content = path.read_bytes()
    with _opening(content, max_bytes) as image:
        itemsize = 1 + (image.format == "PPM" and pnm.white_of(image) > 255)
        check_size((image.height, image.width, len(image.getbands())), itemsize, max_bytes)
        reader = _READERS.get(image.format or "")
        raster = reader(image, content) if reader else raster_of(image)
        has_more = getattr(image, "is_animated", False)
    if image.format in ("JPEG", "MPO"):
        extras = raster.extras + ("further pictures",) * has_more
        return turn_upright(replace(raster, extras=extras, native=None))
    if has_more:
        note("it is an animation, and only its first frame is read and written")
    return raster


def write(raster: Raster, path: Path) -> None:
    with CheckedFile(path) as file:
        _WRITERS.get(path.suffix.lower(), pnm.write)(raster, file)


@contextlib.contextmanager
def _opening(content: bytes, max_bytes: int) -> Iterator[ImageFile.ImageFile]:
    """Pillow takes memory for some pictures as it opens them, so its own limit is set to ours."""
    ratios = (ratio for start, ratio in _BEST_RATIOS.items() if re.match(start, content, re.DOTALL))
    most = min([max_bytes, *(ratio * len(content) for ratio in ratios)])
    usual, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, -(-most // 2)  # it refuses at twice it
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="PIL")
            with Image.open(io.BytesIO(content), formats=[*_READERS, "JPEG", "WEBP"]) as image:
                yield image
    except Image.DecompressionBombError as error:
        if most < max_bytes:
            raise FormatError(TOO_FEW) from error
        raise FormatError(
            f"its header claims more pixels than the limit of {max_bytes:,} bytes holds; "
            "if that is right, raise the limit with --max-bytes"
        ) from error
    except UnidentifiedImageError as error:
        raise FormatError("its header is cut off or damaged") from error
    except OSError as error:
        if "truncated" in str(error).lower():
            raise FormatError(CUT_OFF) from error
        raise
    finally:
        Image.MAX_IMAGE_PIXELS = usual
