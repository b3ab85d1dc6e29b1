"""Flushing and renaming one run's files while the next run is at work.

A small file is made in less time than the disk takes to flush it, or to make and remove the folder
of its draft. So a batch flushes on threads, and uses the same folders again.
"""

import contextlib
import os
from collections import defaultdict, deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Self

from floodplane._io.spares import clear_away, make_spare

# A disk takes little longer over this many flushes at once than over one.
MOST_UNFINISHED = 8


class Finisher:
    """Serves runs that follow each other on one thread. On leaving, all of them are finished."""

    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(MOST_UNFINISHED)
        self._clearing = contextlib.ExitStack()
        self._idle: defaultdict[Path, list[Path]] = defaultdict(list)
        self._latest: deque[Future[None]] = deque()
        self._untaken: list[Future[None]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._clearing, self._threads:
            for future in self._latest:
                future.exception()
            for spares in self._idle.values():
                self._threads.map(clear_away, spares)

    def lend_spare(self, folder: Path, clearing: contextlib.ExitStack) -> Path:
        """Do as `make_spare`, but keep the folder for another run if this one leaves it empty."""
        idle = self._idle[folder]
        spare = idle.pop() if idle else None
        if spare and os.listdir(spare):  # noqa: PTH208
            self._threads.submit(clear_away, spare)
            spare = None
        spare = spare or make_spare(folder, self._clearing)
        clearing.callback(idle.append, spare)
        return spare

    def start(self, finish: Callable[[], None]) -> None:
        if len(self._latest) == MOST_UNFINISHED:
            self._latest.popleft().exception()
        self._latest.append(future := self._threads.submit(finish))
        self._untaken.append(future)

    def take_started(self) -> list[Future[None]]:
        """Return what has been started since this was last called, which may yet fail."""
        started, self._untaken = self._untaken, []
        return started
