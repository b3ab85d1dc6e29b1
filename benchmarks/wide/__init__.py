"""The wide benchmark: every operation through every interface, beside a reference.

Each module of this package has the rows of one interface, as `rows(folder)`. To time a few:

    cd benchmarks && python -m wide [MODULE [WORDS]]
"""

import importlib
import pkgutil
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from timing import Job, in_turns

# A short call is repeated for this long in each turn, so that the clock's steps do not show.
TURN_SECONDS = 0.002

# A row has as many rounds as fit in this time, within these bounds.
ROW_SECONDS = 0.15
FEWEST_ROUNDS, MOST_ROUNDS = 3, 15


class Row(NamedTuple):
    job: str
    against: str
    ours: Job
    theirs: Job
    peer: bool = True
    """True if `theirs` uses other libraries, and False if it is a plainer call of floodplane."""
    check: Callable[[Any, Any], object] | None = None
    """Tells whether the two results agree."""


class Timed(NamedTuple):
    module: str
    job: str
    against: str
    peer: bool
    ours: float
    theirs: float

    @property
    def speed_up(self) -> float:
        return self.theirs / self.ours


def modules() -> list[str]:
    return [each.name for each in pkgutil.iter_modules(__path__) if not each.name.startswith("_")]


def _time_row(row: Row) -> list[float]:
    results = row.ours(), row.theirs()  # which also loads what they import
    if row.check is not None and not row.check(*results):
        raise AssertionError(f"{row.job}: the result differs from that of {row.against}")
    del results
    start = time.perf_counter()
    row.ours(), row.theirs()
    both = time.perf_counter() - start
    repeats = max(1, int(TURN_SECONDS / both))
    rounds = min(max(int(ROW_SECONDS / (both * repeats)), FEWEST_ROUNDS), MOST_ROUNDS)
    return in_turns(row.ours, row.theirs, rounds=rounds, repeats=repeats, warm_up=False)


def time_module(name: str, words: str = "") -> list[Timed]:
    """Time those rows of a module whose job has these words."""
    module = importlib.import_module(f"wide.{name}")
    with tempfile.TemporaryDirectory() as folder:
        return [
            Timed(name, row.job, row.against, row.peer, *_time_row(row))
            for row in module.rows(Path(folder))
            if words in row.job
        ]


def time_all() -> Iterator[Timed]:
    """Time each module in a process of its own, so that none inherits another's memory."""
    for name in modules():
        with ProcessPoolExecutor(1, max_tasks_per_child=1) as fresh:
            yield from fresh.submit(time_module, name).result()
