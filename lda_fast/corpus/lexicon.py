"""Matching the words of some documents to those of a model."""

from dataclasses import dataclass
from functools import cached_property
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from lda_fast._base.errors import warn


@dataclass(frozen=True, eq=False)
class Numbering:
    """The words of a model."""

    n_words: int
    vocabulary: tuple[str, ...] | None

    @cached_property
    def ids(self) -> dict[str, int]:
        return {word: w for w, word in enumerate(self.vocabulary or ())}


@dataclass(frozen=True)
class Lexicon:
    """The words of some documents, before any were pruned."""

    n_words: int
    vocabulary: tuple[str, ...] | None
    from_words: bool  # the ids were made up here, and are nobody's columns
    width_known: bool  # else there may be more columns than were used

    def needs_no_change(self, kept: tuple[str, ...] | None, model: Numbering) -> bool:
        """Whether the ids of the words left by pruning are already the model's."""
        if model.vocabulary is None and self.from_words:
            raise ValueError(
                "the model was trained on counts without a vocabulary, so it cannot read words; "
                "pass counts, or train on Corpus.from_matrix(X, vocabulary)"
            )
        if model.vocabulary is None or kept is None:
            return self.n_words == model.n_words
        return kept is model.vocabulary or (len(kept) == model.n_words and kept == model.vocabulary)

    def ids_in(self, model: Numbering) -> NDArray[np.int64]:
        """Each word's id in a model, or -1: by string if both have strings, else by column."""
        if model.vocabulary is not None and self.vocabulary is not None:
            return np.fromiter(map(model.ids.get, self.vocabulary, repeat(-1)), np.int64)
        if self.width_known:
            raise ValueError(
                f"the model has {model.n_words} words but these documents have {self.n_words}; "
                "count them with the vocabulary that the model was trained on"
            )
        new_ids = np.arange(self.n_words, dtype=np.int64)
        new_ids[model.n_words :] = -1
        return new_ids


def warn_of_unknown_words(n_known: int, n_tokens: int) -> None:
    if n_known < n_tokens:
        warn(
            f"Ignored {n_tokens - n_known:,} of {n_tokens:,} tokens, whose words are not in the "
            "model's vocabulary."
        )
