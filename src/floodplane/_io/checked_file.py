"""A file on which every failed write raises."""

import io
from pathlib import Path


class CheckedFile(io.BufferedWriter):
    """Given a descriptor, NumPy and Pillow write to it in C, where a short write can go unseen."""

    def __init__(self, path: Path) -> None:
        super().__init__(io.FileIO(str(path), "w"))

    def fileno(self) -> int:
        raise io.UnsupportedOperation("fileno")
