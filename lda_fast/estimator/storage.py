"""A model from counts, from a file or from a pickle, and into the last two."""

import dataclasses
import io
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from lda_fast._base.arrays import as_dense
from lda_fast._base.files import PathLike, replacing
from lda_fast.corpus.matrix import Vocabulary, check_vocabulary
from lda_fast.corpus.text import SplitFunction, Tokenizer
from lda_fast.estimator.arguments import Arguments
from lda_fast.model import Model, load_model, save_model


class Storage(Arguments):
    @classmethod
    def from_counts(
        cls,
        topic_word_counts: ArrayLike,
        *,
        vocabulary: Vocabulary | None = None,
        tokens_seen: float | None = None,
        **settings: Any,
    ) -> Self:
        """A fitted model of these counts, of shape (n_topics, n_words), such as another tool's.

        `settings` are those of `LDA`: give `alpha` and `beta`, which are kept. With `tokens_seen`,
        `partial_fit` goes on as in a model that it started, and had given that many tokens.
        """
        counts = np.asarray(as_dense(topic_word_counts), np.float32)
        if not (counts.ndim == 2 and counts.size and 0 <= counts.min() <= counts.max() < 2**63):
            raise ValueError("topic_word_counts must be topics by words, finite and not negative")
        settings.setdefault("priors", "fixed")
        estimator = cls(len(counts), **settings)
        words = None if vocabulary is None else check_vocabulary(vocabulary)
        model = Model.of_counts(estimator._settings(), counts.T.copy(), words, tokens_seen)
        return estimator._hold(model)

    def save(self, path: PathLike) -> None:
        """Write the model file. An existing file is replaced only once the new one is whole."""
        model = self._model
        with replacing(path) as file:
            save_model(model, file)

    @classmethod
    def load(cls, path: PathLike, *, tokenizer: SplitFunction | None = None) -> Self:
        """Read a model file or a checkpoint. Nothing in the file is ever run as code.

        So a model whose text your own function split needs that `tokenizer` again for raw text.
        """
        with Path(path).open("rb") as file:
            return cls._holding(_splitting_by(load_model(file, str(path)), tokenizer))

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds the model file's bytes, so that later versions can read it too."""
        state = {
            k: value for k, value in vars(self).items() if k not in ("_inference", "_training")
        } | {"client": None}
        if self._fitted:
            save_model(self._fitted, file := io.BytesIO())
            state["device"] = "cpu"  # as from a file, so that it works on any machine
            state["_fitted"] = file.getvalue()
            state["_function"] = self._fitted.tokenizer and self._fitted.tokenizer.function
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        later = {"seed_words": None, "client": None, "device": "cpu"}  # than the first release
        vars(self).update(later | state)
        if state["_fitted"]:
            model = load_model(io.BytesIO(state["_fitted"]), "The pickled model")
            self._fitted = _splitting_by(model, vars(self).pop("_function", None))


def _splitting_by(model: Model, function: SplitFunction | None) -> Model:
    if function is None:
        return model
    tokenizer = (model.tokenizer or Tokenizer()).with_function(function)
    return dataclasses.replace(model, tokenizer=tokenizer)
