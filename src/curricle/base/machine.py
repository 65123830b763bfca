"""What this process may use."""

import resource
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil


@cache
def memory_limit() -> int:
    """In bytes: the machine's memory, or less under a ulimit, a container or a cluster job."""
    limits = [psutil.virtual_memory().total]
    limits += [resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
    with suppress(OSError):
        group = Path(Path("/proc/self/cgroup").read_text().rpartition(":")[2].strip())
        for level in (group, *group.parents):
            with suppress(OSError, ValueError):
                limits.append(int(Path(f"/sys/fs/cgroup{level}/memory.max").read_text()))
    return min(limit for limit in limits if limit > 0)
