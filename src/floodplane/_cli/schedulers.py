"""Where a Dask graph runs: on this machine's threads, or on a cluster."""

import asyncio
import contextlib
import logging
from collections.abc import Callable, Coroutine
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
from floodplane._io import interruptions
from floodplane._io.errors import FileError


@dataclass(frozen=True)
class Scheduler:
    address: str | None
    threads: int | None
    progress: Progress
    source: Path

    def compute(self, work: Any) -> Any:
        """When it returns or raises, no task is still running on this machine's threads."""
        try:
            if self.address is None:
                return self._on_threads(work)
            with interruptions.held() as let_through:
                return asyncio.run(_interruptibly(self._on_cluster(work), let_through))
        except ValueError as error:  # about the input, even while an output is being written
            raise FileError(self.source, in_flags(error)) from error

    def _on_threads(self, work: Any) -> Any:
        let_through: Any = None

        def start(*_: Any) -> None:  # planning may take long, and is safe to interrupt
            nonlocal let_through
            let_through = stack.enter_context(interruptions.held())

        def advance(key: Any, result: Any, graph: Any, state: dict[str, Any], worker: Any) -> None:
            let_through()
            done, left = len(state["finished"]), ("ready", "waiting", "running")
            self.progress.advance(done, done + sum(len(state[name]) for name in left))

        # A pool of its own, since leaving it waits for the tasks that are running.
        pool = ThreadPoolExecutor(min(self.threads or CPU_COUNT, MOST_THREADS))
        with contextlib.ExitStack() as stack, pool, Callback(start_state=start, posttask=advance):  # type: ignore[no-untyped-call]
            return work.compute(scheduler="threads", pool=pool)

    async def _on_cluster(self, work: Any) -> Any:
        import distributed
        from distributed.comm.core import CommClosedError

        flag = f"--scheduler {self.address}"
        logging.getLogger("distributed").setLevel(logging.CRITICAL)  # a failure is one message
        async with contextlib.AsyncExitStack() as stack:
            try:
                client: Any = distributed.Client(
                    self.address, set_as_default=False, asynchronous=True
                )  # type: ignore[no-untyped-call]
                stack.push_async_callback(client.close)  # even if it never connects
                await client
            except (OSError, ValueError) as error:
                raise click.ClickException(f"{flag} cannot be reached: {error}") from error
            try:
                future = client.compute(work)
                if self.progress.is_shown:
                    await self._watch(future, client.scheduler.address)
                return await future
            except (distributed.KilledWorker, distributed.CancelledError, CommClosedError) as error:
                raise click.ClickException(f"{flag} gave up: {error}") from error
            except ImportError as error:
                advice = "install 'floodplane[dask]' all over the cluster"
                raise click.ClickException(f"{flag}: {error}; {advice}") from error

    async def _watch(self, future: Any, address: str) -> None:
        from distributed.diagnostics.progressbar import ProgressBar

        advance = self.progress.advance

        class Watch(ProgressBar):
            def _draw_bar(self, remaining: int, all: int, **_: Any) -> None:
                advance(all - remaining, all)

        await Watch([future], address).listen()  # type: ignore[no-untyped-call]


async def _interruptibly(call: Coroutine[Any, Any, Any], let_through: Callable[[], None]) -> Any:
    """A signal cancels the call, which then closes its connections in good order."""
    task = asyncio.create_task(call)
    try:
        while not task.done():
            let_through()
            await asyncio.wait([task], timeout=0.1)
        return task.result()
    finally:
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)
