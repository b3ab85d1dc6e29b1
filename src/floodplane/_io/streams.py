"""Standard input and output as bytes. Either may be closed, and the output may be full."""

import sys
from typing import BinaryIO, TextIO


def standard_input() -> BinaryIO:
    return _opened(sys.stdin).buffer


def write_output(data: bytes) -> None:
    """Write all of `data`, or raise `OSError`."""
    _opened(sys.stdout).flush()
    # What a failure left in Python's buffer would fail again at exit, with status 120.
    stream = getattr(sys.stdout.buffer, "raw", sys.stdout.buffer)
    rest = memoryview(data)
    while rest:  # a write may take only a part, and then only the next one says why
        rest = rest[stream.write(rest) :]


def _opened(stream: TextIO | None) -> TextIO:
    if stream is None:
        raise OSError("it is closed")
    return stream
