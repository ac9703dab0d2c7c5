"""Aligned arrays, and refusing a job before it runs out of memory."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

CACHE_LINE = 64
ALWAYS_FITS = 64 << 20
# Where a Linux container's limit stands, in version 2 and version 1 of cgroups.
CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """Zeros that start on a cache line and share none with another array."""
    n_bytes = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(n_bytes + 2 * CACHE_LINE, np.uint8)
    start = -raw.ctypes.data % CACHE_LINE
    return raw[start : start + n_bytes].view(dtype).reshape(shape)


def aligned(array: NDArray[Any]) -> NDArray[Any]:
    """One that has come over a network may lie anywhere in its message."""
    return np.require(array, requirements="A")


def available_bytes() -> int:
    import psutil

    available = psutil.virtual_memory().available + psutil.swap_memory().free
    own = psutil.Process()
    if hasattr(own, "rlimit") and (most := own.rlimit(psutil.RLIMIT_AS)[0]) > 0:
        available = min(available, most - own.memory_info().vms)
    for file in map(Path, CONTAINER_LIMITS):
        if file.exists() and (limit := file.read_text().strip()).isdigit():
            available = min(available, int(limit) - own.memory_info().rss)
    return available


def require_memory(n_bytes: float, job: str, remedy: str = "") -> None:
    if n_bytes > ALWAYS_FITS and n_bytes > (available := available_bytes()):
        raise MemoryError(
            f"{job} needs {n_bytes / 1e9:,.1f} GB of memory, "
            f"but {available / 1e9:,.1f} GB is available{remedy and '; ' + remedy}"
        )
