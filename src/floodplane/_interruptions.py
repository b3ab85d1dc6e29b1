"""Putting off Ctrl-C and its like during steps that must not be cut in two."""

import contextlib
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from types import FrameType

_STOP_NAMES = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
STOPS = [each for each in signal.Signals if each.name in _STOP_NAMES]


def stop(number: int, frame: FrameType | None) -> None:
    """Handle a kill by unwinding, as on Ctrl-C. Only the command installs this handler."""
    for each in STOPS:  # a second signal must not cut the clearing up short
        if each != signal.SIGINT:
            signal.signal(each, signal.SIG_IGN)
    sys.exit(128 + number)


class _Held:
    """Stands in for some handlers, and keeps the signals that arrive for them."""

    def __init__(self, handlers: dict[int, Callable[[int, FrameType | None], object]]) -> None:
        self._handlers, self._process = handlers, os.getpid()
        self._waiting: list[int] = []

    def __call__(self, number: int, frame: FrameType | None) -> None:
        self._waiting.append(number)
        if os.getpid() != self._process:  # another thread forked, and the step is not the child's
            self.let_through()

    def let_through(self) -> None:
        if self._waiting:
            number = self._waiting[0]
            self._waiting.clear()
            self._handlers[number](number, None)


@contextlib.contextmanager
def held() -> Iterator[Callable[[], None]]:
    """Put off a stop until the block ends, or until the function that this gives is called.

    A handler raises wherever the program is, and locks and event loops do not survive that. Only
    Python's handler and the command's are put off. Another program's could not be put back with
    the flags that it had, so it is left alone.
    """
    handlers: dict[int, Callable[[int, FrameType | None], object]] = {}
    if threading.current_thread() is threading.main_thread():
        for each in STOPS:
            handler = signal.getsignal(each)
            is_known = handler in (signal.default_int_handler, stop) or isinstance(handler, _Held)
            if is_known and callable(handler):
                handlers[each] = handler
    holder = _Held(handlers)
    try:
        for number in handlers:
            signal.signal(number, holder)
        yield holder.let_through
    finally:
        for number, handler in handlers.items():
            if signal.getsignal(number) is holder:  # a handler may have put another in its place
                signal.signal(number, handler)
        holder.let_through()
