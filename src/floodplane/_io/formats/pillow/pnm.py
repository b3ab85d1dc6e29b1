"""PBM, PGM and PPM, with the numbers as they are stored, whichever of them is white."""

import io
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from PIL import ImageFile, PpmImagePlugin

from floodplane._color.model import Colors
from floodplane._errors import note
from floodplane._io.errors import FormatError
from floodplane._io.formats.pillow.images import note_losses
from floodplane._io.narrowing import as_picture, without_alpha
from floodplane._io.packing import pack_rows
from floodplane._raster.raster import Raster
from floodplane._types import Array


@dataclass(frozen=True)
class _Record:
    white: int
    is_text: bool
    comments: list[bytes]


def white_of(image: ImageFile.ImageFile) -> int:
    arguments: Any = image.tile[0].args
    if image.mode not in ("1", "L", "I", "RGB"):
        raise FormatError("it is not a PBM, PGM or PPM file")
    return {"1": 1, "I": 65535}.get(image.mode, 255) if isinstance(arguments, str) else arguments[1]


def read(image: ImageFile.ImageFile, content: bytes) -> Raster:
    white, channels, start = white_of(image), len(image.getbands()), image.tile[0].offset
    is_text, row = content[:2] < b"P4", image.width * channels
    if image.mode != "1":
        # Pillow stretches the numbers, and cuts colour to 8 bits. Full-range grey it leaves alone.
        header = b"P%d %d %d %d\n" % (2 if is_text else 5, row, image.height, _full(white))
        data = np.asarray(PpmImagePlugin.PpmImageFile(io.BytesIO(header + content[start:])))
    else:
        data = np.asarray(image)
    data = data.astype(np.min_scalar_type(white), copy=False)
    if data.max() > white:
        raise FormatError(f"it is damaged: it holds {data.max()}, and its header allows {white}")
    end = start + (-(-row // 8) * image.height if image.mode == "1" else data.nbytes)
    if not is_text and content[end:].strip():
        note("more follows its first picture, and is neither read nor written")
    colors = Colors("gray" if channels == 1 else "rgb", white.bit_length())
    is_picture = colors.peak == white
    if not is_picture:
        note(f"its white is {white}, so its cells are taken as plain numbers and not as colours")
    comments = re.findall(rb"#[^\r\n]*", content[:start])
    return Raster(
        data if channels == 1 else data.reshape(image.height, image.width, channels),
        channel_axis=None if channels == 1 else -1,
        native=_Record(white, is_text, comments),
        extras=("comment",) * bool(comments) + (f"mark that {white} is white",) * (not is_picture),
        colors=colors if is_picture else None,
    )


def write(raster: Raster, file: BinaryIO) -> None:
    record = raster.native if isinstance(raster.native, _Record) else _Record(0, False, [])
    samples, white = _samples(raster, record)
    note_losses("PNM", raster.icc_profile, raster.dpi)
    suffix = Path(file.name).suffix.lower()
    if suffix == ".ppm":
        samples = np.broadcast_to(samples, (*raster.shape, 3))
    elif suffix != ".pnm":
        if (samples != samples[..., :1]).any():
            raise FormatError(f"{suffix} holds no colour; write .ppm or .png")
        samples = samples[..., :1]
    rows = samples.reshape(len(samples), -1)
    if suffix == ".pbm" or (suffix == ".pnm" and white == samples.shape[-1] == 1):
        if not np.isin(rows, (0, 1 if raster.colors is None and rows.max() == 1 else white)).all():
            raise FormatError(".pbm holds only black and white; write .pgm or .png")
        kind, rows, last_line = 1, (rows == 0).view(np.uint8), b""
    else:
        kind, last_line = 2 if samples.shape[-1] == 1 else 3, b"%d\n" % white
    # Pillow would write only 255 or 65535 for white, and colour only in 8 bits.
    lines = [b"P%d" % (kind if record.is_text else kind + 3), *record.comments]
    file.write(b"\n".join([*lines, b"%d %d" % raster.shape[::-1], last_line]))
    if record.is_text:
        np.savetxt(file, rows, "%d")
    elif kind == 1:
        file.write(pack_rows(rows, 1).tobytes())
    else:
        file.write(rows.astype(">u2" if white > 255 else "u1").tobytes())


def _full(white: int) -> int:
    return 255 if white < 256 else 65535


def _samples(raster: Raster, record: _Record) -> tuple[Array, int]:
    """Grey or RGB, and the number that is white."""
    samples, colors = without_alpha(as_picture(raster, "PNM", palettes=False), "PNM").picture
    if raster.colors or raster.is_derived or not record.white:
        return colors.peak - samples if colors.inverted else samples, colors.peak
    if samples.max() > record.white:
        raise FormatError(
            f"the input's cells run from 0 to {record.white}, and cannot hold {samples.max()}"
        )
    return samples, record.white
