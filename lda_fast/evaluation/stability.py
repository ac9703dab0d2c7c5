"""Whether fits from different seeds agree: in their topics, and in their chains."""

from collections.abc import Sequence

import numpy as np
import scipy
from numpy.typing import NDArray

from lda_fast._base.memory import require_memory
from lda_fast.model import Model

TRACED = ("log_likelihood", "alpha_sum", "beta")
LEAST_RECORDS = 8


def roots_of(model: Model) -> NDArray[np.float32]:
    """The square roots of the topics. A product of two rows is their Bhattacharyya coefficient."""
    shape = (model.settings.n_topics, model.n_words)
    require_memory(4 * shape[0] * shape[1], f"Comparing topics of shape {shape}")
    return np.fromiter(map(np.sqrt, model.topic_rows()), (np.float32, shape[1:]), shape[0])


def profiles_of(model: Model) -> NDArray[np.float32]:
    """Rows whose products are similarities: 1 for equal topics, and about 0 for unrelated ones.

    They are the roots without the part that any topic shares with the corpus as a whole.
    """
    roots = roots_of(model)
    if len(roots) > 1:
        corpus = np.sqrt(model.word_mixture(model.topic_shares())).astype(np.float32)
        for row, total in zip(roots, model.topic_totals(), strict=True):
            row -= (row @ corpus) * corpus
            row *= (total > 0) / max(np.linalg.norm(row), 1e-6)
    return roots


def match(
    profiles: NDArray[np.float32], others: NDArray[np.float32]
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """Each topic's partner and their similarity, so that the sum is greatest; or -1 and 0."""
    table = np.clip(profiles @ others.T, 0, 1)
    rows, columns = scipy.optimize.linear_sum_assignment(table, maximize=True)
    partners, similarities = np.full(len(profiles), -1), np.zeros(len(profiles))
    partners[rows], similarities[rows] = columns, table[rows, columns]
    return partners, similarities


def r_hats(models: Sequence[Model]) -> dict[str, float]:
    """Over the last half of the histories, for the log-likelihood and each prior that moves."""
    if len({tuple(record["iteration"] for record in m.history) for m in models}) > 1:
        raise ValueError("the models must have made the same number of passes; set n_iter")
    n_records = len(models[0].history)
    if n_records < LEAST_RECORDS:
        raise ValueError(
            f"R-hat needs {LEAST_RECORDS} entries in history_, not {n_records}; make more passes"
        )
    late = [model.history[-(n_records // 4 * 2) :] for model in models]
    traces = {name: np.array([[r[name] for r in records] for records in late]) for name in TRACED}
    return {
        name: r_hat(trace) for name, trace in traces.items() if name == TRACED[0] or np.ptp(trace)
    }


def r_hat(chains: NDArray[np.float64]) -> float:
    """Rank-normalised split R-hat (Vehtari et al. 2021), of chains by an even number of draws."""
    halves = chains.reshape(2 * len(chains), -1)
    length, values = halves.shape[1], []
    for draws in (halves, np.abs(halves - np.median(halves))):
        ranks = scipy.stats.rankdata(draws).reshape(draws.shape)
        scores = scipy.special.ndtri((ranks - 3 / 8) / (ranks.size + 1 / 4))
        within, between = scores.var(axis=1, ddof=1).mean(), scores.mean(axis=1).var(ddof=1)
        stuck = np.inf if between > 1e-20 else 1
        values.append(
            np.sqrt((length - 1) / length + between / within) if within > 1e-20 else stuck
        )
    return float(max(values))
