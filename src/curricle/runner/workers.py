"""Worker processes: one thread each, and none outlives its parent."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent import futures
from typing import Any, Generic, Self, TypeVar

import loky
from loky.backend import get_context

from curricle.base.errors import InputError

Tag = TypeVar("Tag")

# One thread makes results independent of the number of cores, and is the fastest use of them.
ENVIRONMENT = {
    **dict.fromkeys(("NPROC", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    "VECLIB_MAXIMUM_THREADS": "1",
    "XLA_FLAGS": "--xla_cpu_multi_thread_eigen=false",
    "JAX_CPU_ENABLE_ASYNC_DISPATCH": "0",
    "JAX_ENABLE_X64": "0",
    "JAX_PLATFORMS": "cpu",
}
_NEWS_SECONDS = 0.2
_news: Any = None
_last_told = 0.0


def worker_count(asked: int | None) -> int:
    """As many as were asked for or, by default, one for each core that this process may use."""
    if asked is not None and asked < 1:
        raise InputError(f"workers is {asked}, but should be at least 1")
    return asked or loky.cpu_count()


def _start(parent: int, news: Any) -> None:
    global _news
    _news = news
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle

    def follow_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.1)
        os._exit(1)

    threading.Thread(target=follow_parent, daemon=True).start()


def tell(message: Any) -> None:
    """From within a job, pass news to the parent. News that comes too thick is dropped."""
    global _last_told
    if time.monotonic() - _last_told > _NEWS_SECONDS:
        _last_told = time.monotonic()
        _news.send(message)


class _Worker:
    """An executor of its own for each process, so that one's death takes no other job with it."""

    def __init__(self) -> None:
        context = get_context("loky")
        self.news, sender = context.Pipe(duplex=False)
        self.executor = loky.ProcessPoolExecutor(
            1, context=context, initializer=_start, initargs=(os.getpid(), sender), env=ENVIRONMENT
        )

    def stop(self) -> None:
        self.executor.shutdown(kill_workers=True)


class Pool(Generic[Tag]):
    """Up to `size` workers, started as jobs need them. Leaving the context ends them at once."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._idle: list[_Worker] = []
        self._busy: dict[futures.Future[Any], tuple[Tag, _Worker]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *fault: object) -> None:
        for worker in (*self._idle, *(worker for _, worker in self._busy.values())):
            worker.stop()

    @property
    def busy(self) -> int:
        return len(self._busy)

    def submit(self, tag: Tag, job: Callable[..., Any], *arguments: Any) -> None:
        worker = self._idle.pop() if self._idle else _Worker()
        try:
            self._busy[worker.executor.submit(job, *arguments)] = (tag, worker)
        except loky.BrokenProcessPool:  # it was killed while idle
            worker.stop()
            self.submit(tag, job, *arguments)

    def finished(self) -> Iterator[tuple[Tag, "futures.Future[Any]"]]:
        """The jobs that end within a moment. One whose worker died raises `BrokenProcessPool`."""
        for future in futures.wait(self._busy, _NEWS_SECONDS, futures.FIRST_COMPLETED).done:
            tag, worker = self._busy.pop(future)
            if isinstance(future.exception(), loky.BrokenProcessPool):
                worker.stop()
            else:
                while worker.news.poll():
                    worker.news.recv()
                self._idle.append(worker)
            yield tag, future

    def news(self) -> Iterator[tuple[Tag, Any]]:
        for tag, worker in self._busy.values():
            while worker.news.poll():
                yield tag, worker.news.recv()
