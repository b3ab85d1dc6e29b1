"""What the command changes for its whole process. The library changes none of this.

A batch's workers inherit it. What a `with` block changes is undone when the command ends.
"""

import contextlib
import logging
import os
import signal
import sys
import threading
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from types import FrameType
from typing import TextIO

import numpy as np

from floodplane import _interruptions as interruptions

# These libraries give their loggers a handler of their own.
_LOUD_LOGGERS = ("distributed", "nibabel.global")


@contextlib.contextmanager
def libraries_silenced() -> Iterator[None]:
    """Hide what libraries log, and what C code prints to standard error. Our own lines show."""
    with contextlib.ExitStack() as undo:
        nowhere = logging.NullHandler()  # with no handler at all, Python prints the log
        logging.root.addHandler(nowhere)
        undo.callback(logging.root.removeHandler, nowhere)
        for logger in map(logging.getLogger, _LOUD_LOGGERS):
            undo.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL + 1)
        if (level := "DASK_LOGGING__DISTRIBUTED") not in os.environ:  # it is set again on import
            os.environ[level] = "critical"
            undo.callback(os.environ.pop, level)
        undo.enter_context(_standard_error_silenced())
        yield


@contextlib.contextmanager
def _standard_error_silenced() -> Iterator[None]:
    with contextlib.ExitStack() as undo:
        real = _moved(2)
        undo.callback(os.close, real)
        undo.callback(os.dup2, real, 2)
        if (stream := sys.__stderr__) and stream is sys.stderr:
            undo.enter_context(contextlib.redirect_stderr(_reopened(stream, real)))
        yield


def hide_printing() -> None:
    """Keep what C code prints off standard output, for good: C holds it back until the end."""
    if (stream := sys.__stdout__) and stream is sys.stdout:
        sys.stdout = _reopened(stream, _moved(1))


def keep_freed_memory() -> None:
    """Keep glibc from giving back after each small file the pages that the next one needs.

    It holds on to twice the largest block that has been freed.
    """
    np.empty(8 << 20, np.uint8)


def _moved(descriptor: int) -> int:
    """Make a descriptor lead nowhere, and return a new one that leads where it did."""
    real = os.dup(descriptor)
    with Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), descriptor)
    return real


def _reopened(stream: TextIO, descriptor: int) -> TextIO:
    return os.fdopen(descriptor, "w", 1, stream.encoding, stream.errors, closefd=False)


@contextlib.contextmanager
def stopping_cleanly() -> Iterator[None]:
    """Unwind on `kill` or a lost terminal, as on Ctrl-C, so that no temporary file is left."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    usual_hook = sys.unraisablehook

    def on_ignored_error(ignored: "sys.UnraisableHookArgs") -> None:
        # A signal's handler may run in a finalizer, and Python ignores what is raised there.
        if isinstance(ignored.exc_value, SystemExit | KeyboardInterrupt):
            sys.setprofile(partial(_raise_at_next_call, ignored.exc_value))
        else:
            usual_hook(ignored)

    with contextlib.ExitStack() as undo:
        for number in interruptions.STOPS:
            handler = signal.getsignal(number)
            if number != signal.SIGINT and handler != signal.SIG_IGN:  # as under nohup
                undo.callback(signal.signal, number, handler)
                signal.signal(number, interruptions.stop)
        undo.callback(setattr, sys, "unraisablehook", usual_hook)
        sys.unraisablehook = on_ignored_error
        yield


def _raise_at_next_call(error: BaseException, frame: FrameType, event: str, _: object) -> None:
    if event == "call":
        raise error  # which also removes this function as the profiler
