"""Standard input and output as bytes. Either may be closed, and the output may be full."""

import errno
import sys
from pathlib import Path
from typing import BinaryIO, TextIO

_FOLDERS = ("/dev/fd", "/proc/self/fd")
_MOST_LINKS = 40


def standard_input() -> BinaryIO:
    return _opened(sys.stdin).buffer


def moved_stream(path: Path) -> TextIO | None:
    """Return the standard stream that a name like /dev/stdout means, if it has been moved.

    The command moves its streams to other descriptors, and the usual ones then lead nowhere.
    """
    for _ in range(_MOST_LINKS):
        if path.parent.as_posix() in _FOLDERS:
            streams = {"1": (sys.stdout, sys.__stdout__), "2": (sys.stderr, sys.__stderr__)}
            now, first = streams.get(path.name, (None, None))
            return now if now is not first and hasattr(now, "buffer") else None
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None


def write_output(data: bytes, text_stream: TextIO | None = None) -> None:
    """Write all of `data` to a stream, by default standard output, or raise `OSError`."""
    text_stream = _opened(text_stream or sys.stdout)
    text_stream.flush()
    # What a failure left in Python's buffer would fail again at exit, with status 120.
    stream = getattr(text_stream.buffer, "raw", text_stream.buffer)
    rest = memoryview(data)
    try:
        while rest:  # a write may take only a part, and then only the next one says why
            rest = rest[stream.write(rest) :]
    except OSError as error:
        if sys.platform == "win32" and error.errno == errno.EINVAL:  # its word for a closed pipe
            raise BrokenPipeError(errno.EPIPE, "Broken pipe") from error
        raise


def _opened(stream: TextIO | None) -> TextIO:
    if stream is None:
        raise OSError("it is closed")
    return stream
