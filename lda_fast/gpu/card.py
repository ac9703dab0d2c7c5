"""The card: whether there is one, its memory, and the kernels, which are compiled for it."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from importlib.resources import files
from typing import Any

import cupy
import numpy as np
from numpy.typing import NDArray

from lda_fast._base.errors import DeviceError

type DeviceArray = Any
WARP, BLOCK = 32, 128
RESERVE = 64 << 20  # bytes for the kernels' code, and for what the allocator rounds up
DO_WITHOUT = "To do without, ask for device='cpu'"


class Kernels:
    """CuPy keeps the compiled code on disk, for later processes."""

    def __init__(self, *names: str, options: tuple[str, ...]) -> None:
        self._names, self._options = names, ("--std=c++17", f"-DBLOCK={BLOCK}", *options)

    @cached_property
    def _module(self) -> Any:
        folder = files("lda_fast.gpu") / "kernels"
        code = "".join((folder / f"{name}.cuh").read_text("utf-8") for name in self._names)
        return cupy.RawModule(code=code, options=self._options)

    def compile(self) -> None:
        try:
            self._module.compile()
        except (RuntimeError, ImportError, cupy.cuda.compiler.CompileException) as error:
            raise DeviceError(
                f"CuPy cannot compile for this GPU ({error}). {DO_WITHOUT}"
            ) from error

    def launch(self, name: str, n_threads: int, *arguments: Any) -> None:
        """Returns before the kernel has run. An int is passed as 64 bits."""
        if n_threads:
            self._module.get_function(name)((-(-n_threads // BLOCK),), (BLOCK,), arguments)


SAMPLING = Kernels("warp", "draws", "topics", "documents", options=())
TABLES = Kernels("warp", "tables", options=())
FOLD_IN = Kernels("warp", "fold_in", options=("--fmad=false",))


def check_card() -> None:
    try:
        cupy.cuda.runtime.memGetInfo()
    except RuntimeError as error:
        raise DeviceError(
            f"device='cuda' needs an NVIDIA GPU and its driver, and none can be used ({error}). "
            + DO_WITHOUT
        ) from error


def uploaded(array: NDArray[Any]) -> DeviceArray:
    """`cupy.asarray` would go through page-locked memory of the same size, and keep that."""
    copy = cupy.empty(array.shape, array.dtype)
    copy.set(np.ascontiguousarray(array))
    return copy


def release_unused() -> None:
    cupy.get_default_memory_pool().free_all_blocks()


def free_bytes() -> int:
    pool = cupy.get_default_memory_pool()
    free = cupy.cuda.runtime.memGetInfo()[0] + pool.free_bytes() - RESERVE
    limit = pool.get_limit()
    return max(int(min(free, limit - pool.used_bytes()) if limit else free), 0)


def require_card_memory(n_bytes: int, job: str) -> None:
    if n_bytes > (free := free_bytes()):
        raise MemoryError(
            f"{job} needs {n_bytes / 1e9:,.2f} GB of GPU memory, but {free / 1e9:,.2f} GB is free. "
            "To use the machine's own memory, ask for device='cpu'"
        )


@contextmanager
def using_card(*needed: Kernels) -> Iterator[None]:
    """Afterwards, other programs get back the memory that CuPy would keep."""
    check_card()
    for kernels in needed:
        kernels.compile()
    try:
        yield
    finally:
        release_unused()
