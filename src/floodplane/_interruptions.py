"""Putting off Ctrl-C and its like during steps that must not be cut in two."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator

_STOPS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]


@contextlib.contextmanager
def held() -> Iterator[Callable[[], None]]:
    """A signal's handler runs only on leaving, or when the function that is given is called.

    A handler raises wherever the program is, and locks and event loops do not survive that.
    """
    is_main = threading.current_thread() is threading.main_thread()
    handlers = {n: handler for n in _STOPS if is_main and callable(handler := signal.getsignal(n))}
    waiting: list[int] = []

    def wait(number: int, _: object) -> None:
        waiting.append(number)

    def let_through() -> None:
        if waiting:
            number = waiting[0]
            waiting.clear()
            handlers[signal.Signals(number)](number, None)

    try:
        for number in handlers:
            signal.signal(number, wait)
        yield let_through
    finally:
        for number, handler in handlers.items():
            if signal.getsignal(number) is wait:  # a handler may have put another in its place
                signal.signal(number, handler)
        let_through()
