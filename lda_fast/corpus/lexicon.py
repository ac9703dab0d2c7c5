"""Matching the words of some documents to those of a model."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lda_fast._base.errors import warn


@dataclass(frozen=True)
class Lexicon:
    """The words of some documents, before any were pruned."""

    n_words: int
    vocabulary: tuple[str, ...] | None
    from_words: bool  # the ids were made up here, and are nobody's columns
    width_known: bool  # else there may be more columns than were used

    def needs_no_change(
        self, kept: tuple[str, ...] | None, n_words: int, word_ids: Mapping[str, int] | None
    ) -> bool:
        """Whether the ids of the words left by pruning are already the model's."""
        if word_ids is None and self.from_words:
            raise ValueError(
                "the model was trained on counts without a vocabulary, so it cannot read words; "
                "pass counts, or train on Corpus.from_matrix(X, vocabulary)"
            )
        if word_ids is None or kept is None:
            return self.n_words == n_words
        return len(kept) == n_words and kept == tuple(word_ids)

    def ids_in(self, n_words: int, word_ids: Mapping[str, int] | None) -> NDArray[np.int64]:
        """Each word's id in a model, or -1: by string if both have strings, else by column."""
        if word_ids is not None and self.vocabulary is not None:
            return np.array([word_ids.get(word, -1) for word in self.vocabulary], np.int64)
        if self.width_known:
            raise ValueError(
                f"the model has {n_words} words but these documents have {self.n_words}; "
                "count them with the vocabulary that the model was trained on"
            )
        new_ids = np.arange(self.n_words, dtype=np.int64)
        new_ids[n_words:] = -1
        return new_ids


def warn_of_unknown_words(n_known: int, n_tokens: int) -> None:
    if n_known < n_tokens:
        warn(
            f"Ignored {n_tokens - n_known:,} of {n_tokens:,} tokens, whose words are not in the "
            "model's vocabulary."
        )
