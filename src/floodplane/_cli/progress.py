"""A progress bar that shows only on a terminal, and only once the work has taken a while."""

import contextlib
import os
import sys
import threading
from collections.abc import Iterator
from typing import Any

DELAY = 0.7  # seconds
_TICK = 0.2
_LOOK = "[{bar:24}] {desc:<8} {elapsed_s:.0f} s"


class Progress:
    """Counts the stages of a job. The work releases the GIL, so a thread keeps the clock going."""

    def __init__(self, stages: int, quiet: bool = False) -> None:
        self._stages, self._begun, self._share, self._label = stages, 0, 0.0, ""
        self._quiet, self._drawing = quiet, threading.Lock()
        self._bar: Any = None
        self._finished = threading.Event()
        self._thread: threading.Thread | None = None

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._thread and self._thread.is_alive():
            self._finished.set()
            self._thread.join()

    def begin(self, label: str) -> None:
        self._begun, self._share, self._label = self._begun + 1, 0, label
        if self._begun == 1 and not self._quiet and sys.stderr and sys.stderr.isatty():
            self._thread = threading.Thread(target=self._draw, daemon=True)
            with contextlib.suppress(RuntimeError):  # the system has no thread to spare for it
                self._thread.start()

    @contextlib.contextmanager
    def hidden(self) -> Iterator[None]:
        """Make room for a line of text."""
        with self._drawing:
            if self._bar is not None:
                self._bar.clear()
            yield

    def advance(self, done: int, total: int) -> None:
        """Say how far the present stage has come."""
        self._share = done / max(total, 1)

    @property
    def is_shown(self) -> bool:
        return self._thread is not None and self._thread.is_alive()

    def _draw(self) -> None:
        if self._finished.wait(DELAY):
            return
        from tqdm import tqdm  # type: ignore[import-untyped]

        # Its own handle, since a decoder may be silenced by pointing standard error elsewhere.
        with (
            contextlib.suppress(OSError),  # the terminal has gone
            os.fdopen(os.dup(sys.stderr.fileno()), "w") as terminal,
            tqdm(
                total=self._stages, file=terminal, leave=False, bar_format=_LOOK, ascii="-#"
            ) as bar,
        ):
            while not self._finished.is_set():
                with self._drawing:
                    self._bar, bar.n = bar, self._begun - 1 + self._share
                    bar.set_description_str(self._label)
                self._finished.wait(_TICK)
