"""A progress bar that shows only on a terminal, and only once the work has taken a while."""

import os
import sys
import threading
import time

_PATIENCE = 0.7
_TICK = 0.2
_WIDTH = 24


class Progress:
    """Counts the stages of a job. The work releases the GIL, so a thread keeps the clock going."""

    def __init__(self, stages: int) -> None:
        self._stages = stages
        self._begun = 0
        self._label = ""
        self._share = 0.0
        self._finished = threading.Event()
        self._thread = threading.Thread(target=self._draw, daemon=True)

    def __enter__(self) -> "Progress":
        if sys.stderr and sys.stderr.isatty():
            self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._finished.set()
        if self._thread.is_alive():
            self._thread.join()

    def begin(self, label: str) -> None:
        self._begun += 1
        self._label = label

    def advance(self, done: int, total: int) -> None:
        """Say how far the only stage has come."""
        self._share = done / max(total, 1)

    @property
    def is_shown(self) -> bool:
        return self._thread.is_alive()

    def _draw(self) -> None:
        start, line = time.monotonic(), ""
        # Its own handle, since a decoder may be silenced by pointing standard error elsewhere.
        with os.fdopen(os.dup(sys.stderr.fileno()), "w") as terminal:
            while not self._finished.wait(_TICK if line else _PATIENCE):
                if self._begun:
                    bar = "#" * int(_WIDTH * (self._begun - 1 + self._share) / self._stages)
                    line = f"[{bar:-<{_WIDTH}}] {self._label:<8} {time.monotonic() - start:.0f} s"
                    print(f"\r{line}", end="", file=terminal, flush=True)
            if line:
                print(f"\r{' ' * len(line)}\r", end="", file=terminal, flush=True)
