"""Telling a false header from a large picture, before memory is taken for it."""

from floodplane._io.errors import FormatError

# The most bits of samples that one stored bit can stand for.
DEFLATE_RATIO = 1032
LZW_RATIO = 4096
JPEG_RATIO = 512  # a bit for each block of 8x8 samples

TOO_FEW = "it is cut off or damaged: there are far fewer pixels than its header says"


def check_ratio(declared_bytes: float, stored_bytes: int, best_ratio: int) -> None:
    if declared_bytes > best_ratio * stored_bytes:
        raise FormatError(TOO_FEW)
