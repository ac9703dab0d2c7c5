"""`transform` on the card, to the same bits as on the CPU (see kernels/fold_in.cuh)."""

from functools import cached_property
from typing import Any

import cupy
import numpy as np
from numpy.typing import NDArray

from lda_fast._base.arrays import row_ranges, starts_of
from lda_fast._base.isa import kernels
from lda_fast.corpus import Corpus, Stream
from lda_fast.engines.census import by_falling_length
from lda_fast.gpu.card import (
    FOLD_IN,
    DeviceArray,
    free_bytes,
    require_card_memory,
    uploaded,
    using_card,
)
from lda_fast.gpu.tables import DeviceTable
from lda_fast.model import Inference
from lda_fast.model.inference import Part, map_parts

# A thread of the CPU goes through one document about this many times faster than the card does.
SLOWER_BY = 40
LEAST_CELLS = 1 << 22  # tokens times topics; fewer are done sooner than they are sent
MOST_BYTES = 8 << 30  # for the documents of one launch
ROWS_PER_DOCUMENT = 4  # two of scratch, and its float64 result


def transform_on_gpu(
    inference: Inference, corpus: Corpus | Stream, n_threads: int
) -> NDArray[np.float64]:
    """Blocks that cannot keep the card busy are done sooner by `inference`."""
    with using_card(FOLD_IN):
        result, n_done, folder = inference.blank_result(len(corpus)), 0, Folder(inference)
        for block in corpus.blocks():
            rows, n_done = result[n_done : n_done + len(block)], n_done + len(block)
            longest = block.doc_lengths.max(initial=0)
            if block.n_tokens > max(SLOWER_BY * n_threads * longest, LEAST_CELLS / rows.shape[1]):
                folder.fill(rows, block, n_threads)
            else:
                rows[:] = inference.transform(block, n_threads)
        del folder
    return result


class Folder:
    def __init__(self, inference: Inference) -> None:
        self._inference, self._width = inference, inference.factors.shape[1]

    @cached_property
    def _topics(self) -> tuple[DeviceArray, DeviceArray]:
        """Each word's probabilities, and alpha."""
        model, n_words = self._inference, len(self._inference.betas)
        require_card_memory(14 * n_words * self._width, f"A model of {n_words:,} words")
        alpha, inverses, betas = map(uploaded, (*model.factors, model.betas))
        cells = DeviceTable.of(model.counts).cells
        phi = cupy.empty((n_words, self._width), np.float32)
        arguments = cells, betas, inverses, phi, *cells.shape, self._width
        FOLD_IN.launch("spread_words", phi.size, *arguments)
        return phi, alpha

    def fill(self, result: NDArray[np.float64], block: Corpus, n_threads: int) -> None:
        def pairs(part: Part) -> tuple[NDArray[Any], ...]:
            starts, words, counts = block.tokens.pairs_of(part.first, part.last)
            return np.diff(starts), words, counts.astype(np.float32) * scale

        topics, scale = self._topics, np.float32(self._inference.weight_scale)
        parts = map_parts(pairs, block, kernels.LANES, n_threads)
        lengths, words, counts = (np.concatenate(own) for own in zip(*parts, strict=True))
        starts, row_bytes = starts_of(lengths), 4 * self._width + 16
        longest = int(lengths.max())
        require_card_memory(2 * row_bytes * longest, f"A document of {longest:,} different words")
        n_rows = min(free_bytes() // 2, MOST_BYTES) // row_bytes
        for first, last in row_ranges(starts_of(lengths + ROWS_PER_DOCUMENT), max(n_rows, 1)):
            own = slice(starts[first], starts[last])
            documents = starts[first : last + 1] - starts[first], words[own], counts[own]
            self._infer(result[first:last], topics, *documents)

    def _infer(
        self, out: NDArray[np.float64], topics: tuple[DeviceArray, ...], *documents: NDArray[Any]
    ) -> None:
        starts = documents[0]
        arrays = [uploaded(own) for own in (by_falling_length(starts), *documents)]
        rows = cupy.empty((int(starts[-1]) + 2 * len(out), self._width), np.float32)
        result = cupy.empty(out.shape, np.float64)
        arguments = *arrays, *topics, rows, result, *out.shape, self._width
        FOLD_IN.launch("infer_documents", kernels.LANES * len(out), *arguments)
        result.get(out=out)
