"""NumPy's own format, mapped into memory and never unpickled."""

from pathlib import Path

import numpy as np
from numpy.lib import format as npy_format

from floodplane._io.checked_file import CheckedFile
from floodplane._io.errors import CUT_OFF, FormatError, check_size
from floodplane._io.raster import Raster


def read(path: Path, max_bytes: int) -> Raster:
    with path.open("rb") as file:
        if npy_format.read_magic(file) == (1, 0):
            shape, _, dtype = npy_format.read_array_header_1_0(file)
        else:
            shape, _, dtype = npy_format.read_array_header_2_0(file)
        start = file.tell()
    if dtype.hasobject:
        raise FormatError(
            "it holds pickled objects, which could run code; save an array of numbers"
        )
    if start + check_size(shape, dtype.itemsize, max_bytes) > path.stat().st_size:
        raise FormatError(CUT_OFF)
    return Raster(np.asarray(np.load(path, mmap_mode="r", allow_pickle=False)))


def write(raster: Raster, path: Path) -> None:
    with CheckedFile(path) as file:
        np.save(file, raster.data, allow_pickle=False)
