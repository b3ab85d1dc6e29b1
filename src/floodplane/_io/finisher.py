"""Flushing and renaming the files of many runs together.

A small file is made in less time than the disk takes to flush it, or to make and remove the folder
of its draft. So a batch uses the same folders again, and flushes many files at once.
"""

import contextlib
import itertools
import os
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Self

from floodplane import _interruptions as interruptions
from floodplane._chunked.schedulers import mapped
from floodplane._io import paths
from floodplane._io.spares import make_spare

FLUSHES_AT_ONCE = 8  # the disk takes little longer over so many than over one


class Ending:
    """The two steps that are left of a run whose drafts have been checked."""

    def __init__(self, flush: Callable[[], None], move_in: Callable[[], None]) -> None:
        self.flush, self.move_in = flush, move_in
        self.error: Exception | None = None

    def attempt(self, step: Callable[[], None]) -> None:
        if self.error is None:
            try:
                step()
            except Exception as error:  # it is this run's own, and the others go on
                self.error = error


class Finisher:
    """Serves runs that follow each other. On leaving, the drafts of all take their places."""

    def __init__(self) -> None:
        self.endings: list[Ending] = []
        self._clearing = contextlib.ExitStack()
        self._idle: defaultdict[str, list[Path]] = defaultdict(list)
        self._shelves: dict[str, Path] = {}
        self._numbers = itertools.count()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        threads = min(FLUSHES_AT_ONCE, len(self.endings))
        shares = [self.endings[first::threads] for first in range(threads)]
        with interruptions.held(), self._clearing:
            list(mapped(_flush, shares, threads))
            for ending in self.endings:
                ending.attempt(ending.move_in)

    def lend_spare(self, folder: str) -> Path:
        """Give an empty folder for a draft. It is lent again once that draft has been shelved."""
        idle = self._idle[folder]
        return idle.pop() if idle else make_spare(Path(folder), self._clearing)

    def put_off(self, flush: Callable[[], None], move_in: Callable[[], None]) -> None:
        self.endings.append(Ending(flush, move_in))

    def shelve(self, draft: Path, spare: Path, folder: str) -> Path:
        """Move a spare folder's only file to where it waits, and return its name there."""
        if folder not in self._shelves:
            self._shelves[folder] = make_spare(Path(folder), self._clearing)
        shelved = self._shelves[folder] / str(next(self._numbers))
        paths.rename_when_closed(partial(os.replace, draft, shelved))
        self._idle[folder].append(spare)
        return shelved


def _flush(endings: list[Ending]) -> None:
    for ending in endings:
        ending.attempt(ending.flush)
