"""Choose the build of the kernels for this CPU. Importing a wider one would end the process."""

import os
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from lda_fast import _sampler as baseline

_MODULES = {"baseline": "_sampler", "avx2": "_sampler_avx2", "avx512": "_sampler_avx512"}

AVAILABLE = tuple(
    name
    for name in list(_MODULES)[: baseline.cpu_level() + 1]
    if find_spec(f"lda_fast.{_MODULES[name]}")
)
ISA = os.environ.get("LDA_FAST_ISA", "").strip().lower() or AVAILABLE[-1]
if ISA not in AVAILABLE:
    raise ImportError(
        f"LDA_FAST_ISA={ISA!r} cannot run here; this CPU and build offer {', '.join(AVAILABLE)}"
    )

if TYPE_CHECKING:
    from lda_fast import _sampler as kernels
else:
    kernels = import_module(f"lda_fast.{_MODULES[ISA]}")

__all__ = ["AVAILABLE", "ISA", "kernels", "padded"]


def padded[Size: (int, NDArray[np.int64])](n_topics: Size) -> Size:
    """The width of a row of topics in the kernels: a whole number of lanes."""
    return -(-n_topics // kernels.LANES) * kernels.LANES
