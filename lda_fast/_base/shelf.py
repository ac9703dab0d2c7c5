"""An array of topics that may be too long for memory."""

import tempfile
import weakref
from collections.abc import Iterable, Iterator
from threading import Lock

import numpy as np
from numpy.typing import NDArray

STRETCH = 1 << 22  # entries that are in memory at a time


class Shelf:
    """Read-only uint16 in a temporary file, which has no name and so goes with the process."""

    dtype = np.dtype(np.uint16)

    def __init__(self, stretches: Iterable[NDArray[np.uint16]]) -> None:
        self._file, self._lock = tempfile.TemporaryFile(), Lock()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        for stretch in stretches:
            self._file.write(np.ascontiguousarray(stretch, self.dtype).data)
        self._length = self._file.tell() // self.dtype.itemsize

    def __len__(self) -> int:
        return self._length

    def stretches(self) -> Iterator[NDArray[np.uint16]]:
        for first in range(0, len(self), STRETCH):
            yield self.read(first, min(first + STRETCH, len(self)))

    def read(self, first: int, last: int) -> NDArray[np.uint16]:
        with self._lock:
            self._file.seek(first * self.dtype.itemsize)
            return np.fromfile(self._file, self.dtype, last - first)
