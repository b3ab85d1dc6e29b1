"""Where a Dask graph runs: on this machine's threads, or on a cluster."""

import logging
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
from dask.callbacks import Callback
from dask.system import CPU_COUNT

from floodplane._cli.messages import in_flags
from floodplane._cli.progress import Progress
from floodplane._engine.grid import MOST_THREADS
from floodplane._io.errors import FileError


@dataclass(frozen=True)
class Scheduler:
    address: str | None
    threads: int | None
    progress: Progress
    source: Path

    def compute(self, work: Any) -> Any:
        """When it returns or raises, no task is still running."""
        try:
            return self._on_threads(work) if self.address is None else self._on_cluster(work)
        except ValueError as error:  # about the input, even while an output is being written
            raise FileError(self.source, in_flags(error)) from error

    def _on_threads(self, work: Any) -> Any:
        def advance(key: Any, result: Any, graph: Any, state: dict[str, Any], worker: Any) -> None:
            done, left = len(state["finished"]), ("ready", "waiting", "running")
            self.progress.advance(done, done + sum(len(state[name]) for name in left))

        # A pool of its own, since leaving it waits for the tasks that are running.
        pool = ThreadPoolExecutor(min(self.threads or CPU_COUNT, MOST_THREADS))
        with pool, Callback(posttask=advance):  # type: ignore[no-untyped-call]
            return work.compute(scheduler="threads", pool=pool)

    def _on_cluster(self, work: Any) -> Any:
        import distributed
        from distributed.comm.core import CommClosedError

        flag = f"--scheduler {self.address}"
        logging.getLogger("distributed").setLevel(logging.CRITICAL)  # a failure is one message
        try:
            client: Any = distributed.Client(self.address, set_as_default=False)  # type: ignore[no-untyped-call]
        except (OSError, ValueError) as error:
            raise click.ClickException(f"{flag} cannot be reached: {error}") from error
        with client:
            try:
                future = client.compute(work)
                if self.progress.is_shown:
                    self._watch(future, client.scheduler.address)
                return future.result()
            except (distributed.KilledWorker, distributed.CancelledError, CommClosedError) as error:
                raise click.ClickException(f"{flag} gave up: {error}") from error
            except ImportError as error:
                advice = "install 'floodplane[dask]' all over the cluster"
                raise click.ClickException(f"{flag}: {error}; {advice}") from error

    def _watch(self, future: Any, address: str) -> None:
        from distributed.diagnostics.progressbar import TextProgressBar

        advance = self.progress.advance

        class Watch(TextProgressBar):
            def _draw_bar(self, remaining: int, all: int, **_: Any) -> None:
                advance(all - remaining, all)

            def _draw_stop(self, **_: Any) -> None:
                pass

        Watch([future], address)  # type: ignore[no-untyped-call]
