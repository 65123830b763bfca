"""What this process may use."""

import resource
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil

# By controller: version 2 of control groups names none, and many clusters still run version 1.
_CGROUP_LIMITS = {
    "": "/sys/fs/cgroup{}/memory.max",
    "memory": "/sys/fs/cgroup/memory{}/memory.limit_in_bytes",
}


@cache
def memory_limit() -> int:
    """In bytes: the machine's memory, or less under a ulimit, a container or a cluster job."""
    limits = [psutil.virtual_memory().total]
    limits += [resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
    with suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            _, controller, group = line.split(":", 2)
            if file := _CGROUP_LIMITS.get(controller):
                for level in (Path(group), *Path(group).parents):
                    with suppress(OSError, ValueError):
                        limits.append(int(Path(file.format(level)).read_text()))
    return min(limit for limit in limits if limit > 0)
