"""Dense tables of counts, or of their sums, that stay on the card (see kernels/tables.cuh)."""

from typing import Self

import cupy
import numpy as np

from lda_fast._base.arrays import starts_of
from lda_fast._base.memory import require_memory
from lda_fast.engines import Distant, Table
from lda_fast.engines.histograms import merged
from lda_fast.engines.tables import listed_counts
from lda_fast.gpu.card import TABLES, WARP, DeviceArray, uploaded
from lda_fast.priors import Histogram

SHEET_CELLS, LEAST_HEIGHT = 1 << 16, 16  # of the dense part of a histogram
MOST_LISTED = 0.25  # the share of its cells above which a table comes back dense


class DeviceTable(Distant):
    """Rows by topics, as int32 or float32."""

    def __init__(self, cells: DeviceArray) -> None:
        self.cells = cells

    @classmethod
    def of(cls, table: Table) -> Self:
        if isinstance(table, np.ndarray):
            return cls(uploaded(table))
        cells = cupy.zeros(table.shape, table.dtype)
        rows = table.indptr.astype(np.int64), table.indices.astype(np.uint16), table.data
        on_card = [uploaded(array) for array in rows]
        TABLES.launch("expand_rows", WARP * len(cells), cells, *on_card, *cells.shape)
        return cls(cells)

    def added_to(self, total: "Distant | Table | None") -> "DeviceTable":
        if total is None:
            total = DeviceTable(cupy.zeros(self.cells.shape, np.float32))
        elif not isinstance(total, Distant):
            total = DeviceTable.of(total)
        assert isinstance(total, DeviceTable)
        TABLES.launch("add_cells", self.cells.size, self.cells, total.cells, self.cells.size)
        return total

    def fetched(self) -> Table:
        cells, lengths = self.cells, cupy.empty(len(self.cells), np.int64)
        TABLES.launch("measure_rows", WARP * len(cells), cells, lengths, *cells.shape)
        starts = starts_of(lengths.get())
        dense = starts[-1] > MOST_LISTED * cells.size
        require_memory(cells.nbytes if dense else 12 * starts[-1], "The fitted counts")
        if dense:
            return np.asarray(cells.get())
        listed = [cupy.empty(int(starts[-1]), dtype) for dtype in (np.uint16, cells.dtype)]
        TABLES.launch(
            "compress_rows", WARP * len(cells), cells, uploaded(starts), *listed, *cells.shape
        )
        return listed_counts(np.diff(starts), listed[0].get(), listed[1].get(), cells.shape[1])

    def histogram(self, total: int, n_columns: int) -> Histogram:
        """Of counts that sum to `total`. Topic k goes into the column k % n_columns."""
        cells, height = self.cells, max(SHEET_CELLS // n_columns, LEAST_HEIGHT)
        small, n_large = cupy.zeros((height, n_columns), np.int64), cupy.zeros(1, np.int64)
        large = cupy.empty((min(total // height, cells.size) + 1, 2), np.int64)
        sizes = cells.size, cells.shape[1], n_columns, height
        TABLES.launch("tally_cells", cells.size, cells, small, large, n_large, *sizes)
        return merged([small.get()], [large[: int(n_large.get()[0])].get()], n_columns)
