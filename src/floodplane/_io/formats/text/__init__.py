"""Text grids as people type and save them, written back in the same style.

Reading finds where the rows lie (`lines`, `literal`) and then what their cells say (`values`).
The text is kept, so that writing replaces only the cells that changed.
"""

import os
from pathlib import Path
from typing import BinaryIO

from floodplane._errors import note
from floodplane._io.errors import STDIO, FormatError
from floodplane._io.formats.text.grid import TextGrid, check_size, parse
from floodplane._io.formats.text.limits import MAX_FILE_BYTES
from floodplane._io.formats.text.writing import compose, rewrite, suits
from floodplane._io.streams import standard_input, write_output
from floodplane._raster.raster import Raster

_BLOCK = 1 << 20


def read(
    path: Path,
    max_bytes: int | None = None,
    alphabet: str | None = None,
    title_lines: int | None = None,
    match_case: bool = False,
) -> Raster:
    """Read a grid. With an `alphabet` of capitals, its cells must be those, in either case."""
    if path == STDIO:
        data = _read_stream(standard_input())
    else:
        with path.open("rb") as file:
            check_size(os.fstat(file.fileno()).st_size)
            data = _read_stream(file)
    grid = parse(data, path.suffix.lower(), alphabet, max_bytes, title_lines, match_case)
    # A copy, since the grid's own cells must stay as read to show what has changed.
    return Raster(grid.cells.copy(), native=grid, letter_case=grid.letter_case)


def write(raster: Raster, path: Path) -> None:
    """Write a grid in the style that it was read in, unless `path` asks for another."""
    grid, cells, suffix = raster.native, raster.data, path.suffix.lower()
    if isinstance(grid, TextGrid) and grid.cells.shape == cells.shape and suits(grid, suffix):
        data = rewrite(grid, cells)
    elif raster.channel_axis is not None and suffix != ".json":
        raise FormatError("lines of text cannot hold channels; write a .json or .npy file")
    else:
        if raster.has_symbols and raster.letter_case in ("lower", "mixed"):
            note("small letters are written as capitals, since the output has another style")
        data = compose(cells, suffix)
    if path == STDIO:
        write_output(data)
    else:
        path.write_bytes(data)


def _read_stream(stream: BinaryIO) -> bytes:
    """Read to the end, or to just past the limit: a pipe may never end."""
    blocks: list[bytes] = []
    while len(blocks) * _BLOCK <= MAX_FILE_BYTES and (block := stream.read(_BLOCK)):
        blocks.append(block)
        if len(block) < _BLOCK:  # on a terminal, reading on would wait for a second Ctrl-D
            break
    return b"".join(blocks)
