"""Gibbs chains over each document under fixed topics (see _kernels/particles.pxd)."""

import zlib

import numpy as np
from numpy.typing import NDArray

from lda_fast._base.isa import kernels, padded
from lda_fast._base.memory import aligned_zeros, require_memory
from lda_fast.corpus import Corpus, Stream
from lda_fast.model import Inference, Model
from lda_fast.model.inference import Part, map_parts

MOST_PARTICLES = 100_000
SWEEPS_PER_DRAW = 30


class Chains:
    def __init__(self, model: Model, inference: Inference, n_particles: int, seed: int) -> None:
        self._inference, self._n_particles, self._seed = inference, n_particles, seed
        self._alpha = alpha = model.priors.alpha / model.settings.weight_scale
        self._priors = np.array([alpha, np.cumsum(alpha / model.word_weights()[2])], np.float32)
        self._cost = padded(len(alpha)) * padded(n_particles) // kernels.LANES

    def left_to_right(
        self, corpus: Corpus | Stream, resample: bool, unbiased: bool, n_threads: int
    ) -> NDArray[np.float64]:
        """Each document's log probability. Tokens that have no order of their own are shuffled."""
        result = np.empty(len(corpus))

        def fill(part: Part) -> None:
            particles, starts, words = self._prepare(part)
            shuffle = not part.block.ordered
            particles.left_to_right(
                starts, words, self._seed, shuffle, resample, unbiased, result[part.docs]
            )

        map_parts(fill, corpus, self._cost, n_threads)
        return result

    def draw_proportions(self, corpus: Corpus | Stream, n_threads: int) -> NDArray[np.float64]:
        """One draw from each chain: documents by chains by topics."""
        shape = (len(corpus), self._n_particles, len(self._alpha))
        require_memory(8 * np.prod(shape, dtype=float), f"A result of shape {shape}")
        result = np.empty(shape)

        def fill(part: Part) -> None:
            particles, starts, words = self._prepare(part)
            particles.draw_counts(starts, words, self._seed, SWEEPS_PER_DRAW, result[part.docs])
            for d, counts in enumerate(() if part.cancelled[0] else result[part.docs]):
                own = zlib.crc32(np.sort(words[starts[d] : starts[d + 1]]).data)
                rng = np.random.default_rng([self._seed, own])
                counts[:] = _dirichlet(counts + self._alpha, rng)

        map_parts(fill, corpus, SWEEPS_PER_DRAW * self._cost, n_threads)
        return result

    def _prepare(
        self, part: Part
    ) -> "tuple[kernels.Particles, NDArray[np.int64], NDArray[np.int32]]":
        tokens, n_topics, n = part.block.tokens, len(self._alpha), self._n_particles
        if tokens.weights is not None:
            raise ValueError("this samples a topic for each token, and needs whole counts")
        starts = tokens.doc_starts[part.first : part.last + 1]
        room, n_groups = int(np.diff(starts).max()) + 1, padded(n) // kernels.LANES
        require_memory(padded(n) * (8 * n_topics + 2 * room), f"Running {n:,} chains")
        particles = kernels.Particles(
            self._inference.kernel,
            self._priors,
            aligned_zeros((n_groups, n_topics, kernels.LANES), np.float32),
            aligned_zeros((n_groups, n_topics + 1, kernels.LANES), np.float32),
            np.zeros(padded(n)),
            aligned_zeros((padded(n),), np.float32),
            np.zeros(n, np.int32),
            np.zeros((n, room), np.uint16),
            np.zeros(n_topics, np.uint16),
            np.zeros(n_topics, np.uint8),
            part.cancelled,
        )
        words = np.append(tokens.words[starts[0] : starts[-1]], np.int32(0))
        return particles, starts - starts[0], words


def _dirichlet(shapes: NDArray[np.float64], rng: np.random.Generator) -> NDArray[np.float64]:
    """In logarithms, since a gamma variate of a small shape is often too small for a float."""
    logs = np.log(rng.standard_gamma(shapes + 1)) - rng.standard_exponential(shapes.shape) / shapes
    weights = np.exp(logs - logs.max(axis=1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))
