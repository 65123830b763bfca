"""A worker process: do the jobs that come down a socket, for as long as the parent lives."""

import gc
import os
import pickle
import signal
import sys
import threading
import time
import traceback
from importlib import import_module
from multiprocessing.connection import Connection
from typing import Any

import cloudpickle

NEWS_SECONDS = 0.2
_connection: Connection
_last_told = 0.0


def tell(message: Any) -> None:
    """From within a job, pass news to the parent. News that comes too thick is dropped."""
    global _last_told
    if time.monotonic() - _last_told > NEWS_SECONDS:
        _last_told = time.monotonic()
        _connection.send(("news", message))


def _follow(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.1)
    os._exit(1)


def _answer(request: bytes) -> bytes:
    try:
        job, arguments = pickle.loads(request)
        return cloudpickle.dumps(("result", job(*arguments)))
    except BaseException as error:
        trace = traceback.format_exc()
        try:
            pickle.loads(answer := cloudpickle.dumps(("error", (error, trace))))
        except Exception:  # not every exception can be rebuilt from its arguments
            answer = pickle.dumps(("error", (RuntimeError(repr(error)), trace)))
        return answer


def serve() -> None:
    """The arguments are the socket's descriptor, the parent's id, and modules to import now."""
    global _connection
    descriptor, parent, *modules = sys.argv[1:]
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    threading.Thread(target=_follow, args=(int(parent),), daemon=True).start()
    os.set_inheritable(int(descriptor), False)
    _connection = Connection(int(descriptor))
    gc.set_threshold(100_000)  # importing JAX makes many objects, and no garbage
    for module in modules:
        import_module(module)
    try:
        while True:
            _connection.send_bytes(_answer(_connection.recv_bytes()))
    except EOFError, OSError:  # the parent is gone
        os._exit(1)
