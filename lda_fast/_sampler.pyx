"""Entry points of the compiled kernels, built once per instruction set.

Python allocates every array and checks every index. The functions here check shapes, release
the GIL and return soon after `cancelled[0]` is set.
"""

from libc.stdint cimport int32_t, int64_t, uint16_t

from lda_fast._kernels cimport cpu, document, grid, lanes, topic_lists
from lda_fast._kernels.topic_lists cimport Lists, Span
from lda_fast._kernels.word_prior cimport WordPrior

LANES = lanes.LANES
NATIVE_WIDTH = lanes.NATIVE_WIDTH
LOOK_AHEAD = grid.LOOK_AHEAD
OVERRUN = topic_lists.OVERRUN
WORK_ROWS = document.WORK_ROWS


def cpu_level():
    """0 for baseline, 1 for AVX2, 2 for AVX-512."""
    return cpu.cpu_level()


cdef void require(bint condition) except *:
    if not condition:
        raise ValueError("the arrays given to a kernel do not agree in shape")


cdef document.Pairs pairs_of(
    const int64_t[::1] starts, const int32_t[::1] words, const float[::1] counts
) except *:
    require(words.shape[0] == counts.shape[0])
    if words.shape[0] == 0:
        return document.Pairs(&starts[0], NULL, NULL)
    return document.Pairs(&starts[0], &words[0], &counts[0])


cdef class TopicLists:
    """A count table as a list of (topic, count) per row. `spans` holds (start, length)."""

    cdef int64_t[:, ::1] spans
    cdef uint16_t[::1] topics
    cdef int32_t[::1] counts
    cdef Lists lists

    def __init__(self, spans, topics, counts):
        self.spans, self.topics, self.counts = spans, topics, counts
        require(self.spans.shape[1] == 2 and len(topics) == len(counts))
        self.lists = Lists(<Span*>&self.spans[0, 0], &self.topics[0], &self.counts[0])


cdef class PackedPrior:
    """The word prior (word_prior.pxd). Python changes `betas` and `sums` between passes."""

    cdef const float[::1] betas
    cdef const int32_t[::1] slots
    cdef const float[:, ::1] extras
    cdef const double[::1] sums
    cdef WordPrior prior

    def __init__(self, betas, slots, extras, sums):
        self.betas, self.slots, self.extras, self.sums = betas, slots, extras, sums
        require(len(betas) == len(slots) and len(sums) == self.extras.shape[1])
        self.prior = WordPrior(
            &self.betas[0], &self.slots[0], &self.extras[0, 0], &self.sums[0], len(sums)
        )

    cdef bint fits(self, Py_ssize_t n_words, Py_ssize_t width) noexcept:
        return self.betas.shape[0] == n_words and self.prior.width == width


include "_entries/grid.pxi"
include "_entries/partial.pxi"
include "_entries/minibatch.pxi"
include "_entries/histograms.pxi"
include "_entries/inference.pxi"
include "_entries/evaluation.pxi"
include "_entries/text.pxi"
