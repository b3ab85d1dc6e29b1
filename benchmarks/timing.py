"""Timing and tables, for all the benchmarks."""

import statistics
import time
from collections.abc import Callable, Iterable

Job = Callable[[], object]


def seconds(job: Job, repeats: int = 1) -> float:
    """The time of one call, with the allocation and the release of its result."""
    start = time.perf_counter()
    for _ in range(repeats):
        job()
    return (time.perf_counter() - start) / repeats


def in_turns(*jobs: Job, rounds: int = 15, repeats: int = 1, warm_up: bool = True) -> list[float]:
    """Each job's median time in seconds. Taking turns shares any drift of the machine evenly."""
    if warm_up:
        for job in jobs:
            seconds(job, repeats)
    times = [[seconds(job, repeats) for job in jobs] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def duration(time_in_seconds: float) -> str:
    time_in_seconds = float(time_in_seconds)
    thousands = (time_in_seconds < 1) + (time_in_seconds < 1e-3)
    count = time_in_seconds * 1000**thousands
    decimals = (count < 100) + (count < 10)
    return f"{count:.{decimals}f} {('s', 'ms', 'µs')[thousands]}"


def table(header: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    header = list(header)
    lines = [header, ["---"] * len(header), *rows]
    cells = ([str(cell).replace("|", r"\|") for cell in line] for line in lines)
    return "\n".join("| " + " | ".join(line) + " |" for line in cells)
