"""Worker processes: one thread each, and none outlives its parent.

A worker shares nothing with its parent but a socket. So it never runs the user's script again, and
whichever of the two is killed, there is no lock or semaphore left to wait on or to clean up.
"""

import io
import marshal
import os
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, Pipe, wait
from operator import getitem
from types import CodeType, LazyImportType
from typing import Any, Self

import cloudpickle
lazy import loky
lazy from loky import BrokenProcessPool

from curricle.base.errors import InputError
from curricle.runner.serving import NEWS_SECONDS, tell

__all__ = ["ENVIRONMENT", "Pool", "RemoteError", "head_start", "pack", "tell", "worker_count"]


# One thread makes results independent of the number of cores, and is the fastest use of them.
ENVIRONMENT = {
    **dict.fromkeys(("NPROC", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    "VECLIB_MAXIMUM_THREADS": "1",
    # This stops XLA compiling a small loop as one kernel, whose matrix products are slow.
    # NPROC gives XLA its one thread; `xla_cpu_multi_thread_eigen=false` would slow them too.
    "XLA_FLAGS": "--xla_backend_extra_options=xla_cpu_small_while_loop_byte_threshold=0",
    "JAX_ENABLE_X64": "0",
    "JAX_PLATFORMS": "cpu",
}
_COMMAND = (sys.executable, "-Pc", "from curricle.runner.serving import serve; serve()")


class RemoteError(Exception):
    """The traceback from a worker, as the cause of what its job raised."""


def worker_count(asked: int | None) -> int:
    """As many as were asked for or, by default, one for each core that this process may use."""
    if asked is not None and asked < 1:
        raise InputError(f"workers is {asked}, but should be at least 1")
    return asked or loky.cpu_count()


class _Pickler(cloudpickle.Pickler):
    """Keeps the file names in a user's code, which cloudpickle drops and a traceback needs."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):
            return marshal.loads, (marshal.dumps(value),)
        if isinstance(value, LazyImportType):  # it has no pickle, so send what it stands for
            return getitem, ([value.resolve()], 0)
        return super().reducer_override(value)


def pack(value: Any) -> bytes:
    """A pickle that holds the functions of scripts and notebooks too."""
    try:
        _Pickler(buffer := io.BytesIO()).dump(value)
    except Exception as error:
        raise InputError(
            f"your function cannot be sent to a worker ({error}); "
            "open files, locks and connections inside it, not beside it"
        ) from error
    return buffer.getvalue()


class _Worker:
    def __init__(self, environment: Mapping[str, str], modules: Sequence[str] = ()) -> None:
        self.connection, theirs = Pipe()
        # The child inherits the mask, so Ctrl-C cannot reach it even while Python starts.
        usual = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            self.process = subprocess.Popen(
                [*_COMMAND, str(theirs.fileno()), str(os.getpid()), *modules],
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env={
                    **os.environ,
                    **environment,
                    "PYTHONPATH": os.pathsep.join(map(str, sys.path)),
                },
            )
        finally:
            theirs.close()
            signal.pthread_sigmask(signal.SIG_SETMASK, usual)

    def receive(self) -> tuple[str, Any]:
        try:
            return self.connection.recv()
        except EOFError, OSError:
            self.stop()
            code = self.process.returncode
            how = signal.strsignal(-code) if code < 0 else f"exit code {code}"
            return "error", (BrokenProcessPool(f"its worker died ({how})"), None)

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()
        self.connection.close()


_spares: list[_Worker] = []


@contextmanager
def head_start(*modules: str) -> Iterator[None]:
    """Have a worker import these modules from now on, for the first pool that needs one."""
    _spares.append(_Worker(ENVIRONMENT, modules))
    try:
        yield
    finally:
        while _spares:
            _spares.pop().stop()


class Pool[Tag]:
    """Up to `size` workers, started as jobs need them. Leaving the context ends them at once."""

    def __init__(self, size: int, environment: Mapping[str, str] = ENVIRONMENT) -> None:
        self.size, self._environment = size, environment
        self._workers: list[_Worker] = []
        self._busy: dict[Connection, tuple[Tag, _Worker]] = {}
        self._news: dict[Connection, tuple[Tag, Any]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *fault: object) -> None:
        self.shrink(0)

    def shrink(self, size: int) -> None:
        """Keep at most `size` workers. The others end at once, whatever they are doing."""
        self.size = min(self.size, size)
        while len(self._workers) > size:
            self._workers.pop().stop()

    @property
    def busy(self) -> int:
        return len(self._busy)

    def submit(self, tag: Tag, job: Callable[..., Any], *arguments: Any) -> None:
        request, worker = pack((job, arguments)), self._idle_worker()
        self._busy[worker.connection] = (tag, worker)
        with suppress(ConnectionError):  # `finished` tells of its death
            worker.connection.send_bytes(request)

    def _idle_worker(self) -> _Worker:
        self._workers = [worker for worker in self._workers if worker.process.poll() is None]
        for worker in self._workers:
            if worker.connection not in self._busy:
                return worker
        takes_spare = _spares and self._environment is ENVIRONMENT
        self._workers.append(_spares.pop() if takes_spare else _Worker(self._environment))
        return self._workers[-1]

    def finished(self) -> Iterator[tuple[Tag, Future[Any]]]:
        """The jobs that end within a moment. One whose worker died raises `BrokenProcessPool`."""
        ready = wait(list(self._busy), NEWS_SECONDS)
        for tag, worker in [entry for key, entry in self._busy.items() if key in ready]:
            kind, content = worker.receive()
            if kind == "news":
                self._news[worker.connection] = (tag, content)
                continue
            del self._busy[worker.connection]
            self._news.pop(worker.connection, None)
            future: Future[Any] = Future()
            if kind == "result":
                future.set_result(content)
            else:
                error, trace = content
                error.__cause__ = trace and RemoteError(trace)
                future.set_exception(error)
            yield tag, future

    def news(self) -> Iterator[tuple[Tag, Any]]:
        """The latest that each running job has told, as far as `finished` has heard."""
        while self._news:
            yield self._news.popitem()[1]
