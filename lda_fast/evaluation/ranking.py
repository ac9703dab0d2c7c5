"""Other orders of a topic's words than by probability."""

import numpy as np
import scipy
from numpy.typing import NDArray

from lda_fast._base.arrays import largest
from lda_fast._base.errors import check_choice, check_integer, check_number
from lda_fast.model import Model

# Each with its default weight on frequency, against being special to the topic.
RANKINGS = {"probability": 1.0, "relevance": 0.6, "frex": 0.5}


def ranked_ids(model: Model, n_words: int, by: str, weight: float | None) -> NDArray[np.int64]:
    n_words = check_integer("n_words", n_words, 1)
    check_choice("by", by, RANKINGS)
    if by == "probability":
        if weight is not None:
            raise ValueError("weight applies to words ranked by 'relevance' or 'frex'")
        return model.top_ids(n_words)
    weight = RANKINGS[by] if weight is None else check_number("weight", weight, 0, 1)
    if by == "relevance":
        overall = model.word_mixture(model.topic_shares())
        scores = (relevance(row, overall, weight) for row in model.topic_rows())
    else:
        sums = model.word_mixture(np.ones(model.settings.n_topics))
        scores = (_frex(row, sums, weight) for row in model.topic_rows())
    return np.array([largest(row, n_words) for row in scores])


def relevance(
    in_topic: NDArray[np.float64], overall: NDArray[np.float64], weight: float
) -> NDArray[np.float64]:
    """Sievert and Shirley (2014): a mean of log probability and log lift."""
    return np.log(in_topic) - (1 - weight) * np.log(overall)


def _frex(
    in_topic: NDArray[np.float64], sums: NDArray[np.float64], weight: float
) -> NDArray[np.float64]:
    """Bischof and Airoldi (2012): a harmonic mean of the ranks by frequency and exclusivity."""
    frequency, exclusivity = scipy.stats.rankdata([in_topic, in_topic / sums], axis=1)
    return np.asarray(1 / (weight / frequency + (1 - weight) / exclusivity))


def diversity(model: Model, n_words: int) -> float:
    """The share of the topics' top words that are different (Dieng, Ruiz and Blei 2020)."""
    top = model.top_ids(n_words)
    return len(np.unique(top)) / top.size
