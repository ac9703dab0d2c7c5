"""What a fitted model holds, and how it takes in new documents."""

import dataclasses
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from lda_fast._base.arrays import is_sparse
from lda_fast._base.errors import NotFittedError, check_choice
from lda_fast._base.threads import count_threads
from lda_fast.corpus import (
    Corpus,
    Documents,
    Stream,
    Tokenizer,
    Training,
    as_corpus,
    is_streamed_source,
)
from lda_fast.corpus.matrix import tokens_from_matrix
from lda_fast.corpus.readers import read_with
from lda_fast.corpus.tokens import words_of
from lda_fast.evaluation import Reading
from lda_fast.evaluation.ranking import ranked_ids
from lda_fast.model import Inference, Model
from lda_fast.model.description import describe
from lda_fast.model.record import DEVICES

if TYPE_CHECKING:
    from distributed import Client

    from lda_fast.cluster import ClusterCorpus

LEAST_FOR_CLUSTER = 1 << 16  # tokens; fewer are done sooner than they are sent


class Fitted:
    """The part of `LDA` on which its scores and tables are built."""

    n_jobs: int | None
    client: "Client | None"
    device: str
    _fitted: Model | None
    _training: Corpus | None = None  # in this process only: never saved or pickled

    def transform(self, data: Documents) -> NDArray[np.float64]:
        """Topic proportions of new documents: float64 of shape (n_docs, n_topics).

        Rows sum to 1. A row depends only on the words of its own document. For documents that
        are on a cluster the result is a Dask array.
        """
        on_gpu = self._on_gpu(self.device)
        if client := self._client_holding(data):
            from lda_fast.cluster import transform_on_cluster

            lazy: NDArray[np.float64] = transform_on_cluster(
                self._model, self._read_on(client, data)
            )
            return lazy
        if is_sparse(data):  # whose counts need not be spelled out as tokens
            data = Corpus(tokens_from_matrix(data, None, as_weights=True))
        corpus = self.to_corpus(data)
        if on_gpu:
            from lda_fast.gpu import transform_on_gpu

            return transform_on_gpu(self._inference, corpus, self._n_threads)
        if self.client and isinstance(corpus, Corpus) and corpus.n_tokens >= LEAST_FOR_CLUSTER:
            from lda_fast.cluster import has_workers, transform_in_memory

            if has_workers(self.client):  # a model outlives its cluster
                return transform_in_memory(self._model, corpus, self.client)
        return self._inference.transform(corpus, self._n_threads)

    def top_words(
        self, n_words: int = 10, *, by: str = "probability", weight: float | None = None
    ) -> list[list[str]]:
        """Each topic's first words, best first.

        `by` is "probability", "relevance" or "frex". The last two favour words that are special to
        the topic, the more so as `weight` falls from 1 to 0. By default it is 0.6 and 0.5.
        """
        ids = ranked_ids(self._model, n_words, by, weight)
        return [words_of(row, self.vocabulary_) for row in ids]

    def summary(self) -> str:
        """The fit in a few lines: what its priors imply, and each topic's share and top words."""
        return describe(self._model)

    def read(self, path: Any, *, stream: bool = False, **options: Any) -> Corpus | Stream:
        """As `lda_fast.read`, but text is split as in training, and comes from the same column."""
        return read_with(self._model.tokenizer or Tokenizer(), path, stream, **options)

    def to_corpus(self, data: Documents) -> Corpus | Stream:
        """The documents as the model sees them: split as in training, unknown words dropped."""
        return self._split(data).aligned(self._model.numbering)

    @property
    def topic_word_(self) -> NDArray[np.float64]:
        """Word probabilities, of shape (n_topics, n_words). Rows sum to 1."""
        return self._model.topic_words

    @property
    def topic_word_counts_(self) -> NDArray[np.float64]:
        """The mean counts behind `topic_word_`, without the prior."""
        return self._model.topic_word_counts()

    @property
    def doc_topic_(self) -> NDArray[np.float64]:
        """Topic proportions of the training documents, of shape (n_docs, n_topics)."""
        return self._model.doc_topics

    @property
    def topic_shares_(self) -> NDArray[np.float64]:
        """Each topic's share of the training tokens, of shape (n_topics,)."""
        return self._model.topic_shares()

    @property
    def token_topics_(self) -> list[NDArray[np.uint16]]:
        """For each training document, its tokens' last topics, in the order of `corpus[d]`."""
        return self._model.token_topics

    @property
    def alpha_(self) -> NDArray[np.float64]:
        """The final alpha, of shape (n_topics,)."""
        return self._model.priors.alpha / self._model.settings.weight_scale

    @property
    def beta_(self) -> Any:
        """The final beta: a float, or an array if it was given or learned as one.

        What `seed_words` adds is left out.
        """
        model, settings = self._model, self._model.settings
        given = settings.start.with_words(model.n_words).extra
        extra = None if given is None else given * settings.weight_scale
        beta = dataclasses.replace(model.priors, extra=extra).as_given()
        return beta / settings.weight_scale

    @property
    def topic_names_(self) -> list[str]:
        """The names in `seed_words`, and then "topic_2", "topic_3" and so on, by number."""
        return list(self._model.topic_names)

    @property
    def vocabulary_(self) -> tuple[str, ...] | None:
        """The word of each column of `topic_word_`; None if the counts came without words."""
        return self._model.vocabulary

    @property
    def history_(self) -> list[dict[str, float]]:
        """The log-likelihood and the priors after every tenth pass or sooner, and the last."""
        return [dict(record) for record in self._model.history]

    @property
    def n_iter_(self) -> int:
        """The passes done."""
        return self._model.iteration

    @property
    def seed_(self) -> int:
        """The `random_state` that repeats the fit."""
        return self._model.settings.seed

    @property
    def _model(self) -> Model:
        if self._fitted is None:
            raise NotFittedError("this model is not fitted yet; call fit first")
        return self._fitted

    @cached_property
    def _inference(self) -> Inference:
        return Inference(self._model)

    @property
    def _n_threads(self) -> int:
        return count_threads(self.n_jobs)

    def _hold(self, model: Model, training: Training | None = None) -> Self:
        vars(self).pop("_inference", None)
        self._fitted, self._training = model, training if isinstance(training, Corpus) else None
        return self

    def _on_gpu(self, device: str) -> bool:
        """A GPU that is asked for must be there."""
        check_choice("device", device, DEVICES)
        if device == "cpu":
            return False
        if self.client is not None:
            raise ValueError("device='cuda' is one card in this machine, so it takes no client")
        from lda_fast.gpu import check_card

        check_card()
        return True

    def _client_holding(self, data: Documents) -> "Client | None":
        """The client, if the documents are for its workers to read and keep."""
        if hasattr(type(data), "on_cluster"):
            if self.device != "cpu":
                raise ValueError("device='cuda' needs documents that are on this machine")
            return data.client
        if self.client is None:
            return None
        from lda_fast.cluster import is_source

        return self.client if is_source(data) else None

    def _read_on(self, client: "Client", data: Documents, quiet: bool = False) -> "ClusterCorpus":
        from lda_fast.cluster import ClusterCorpus

        return ClusterCorpus.read_for(self._model, data, client, quiet)

    def _split(self, data: Documents, streams: bool | None = None) -> Corpus | Stream:
        """With the model's tokenizer, but not yet in its word ids."""
        tokenizer = self._model.tokenizer
        if client := self._client_holding(data):
            return Stream(self._read_on(client, data).blocks())
        if tokenizer is None and isinstance(data, Corpus):
            return data
        streams = self._model.settings.method.streams if streams is None else streams
        theirs = data.tokenizer if isinstance(data, Stream) else None
        if tokenizer and theirs and theirs.own_rules != tokenizer.own_rules:
            raise ValueError(
                "the stream's text was split in another way than the model's. "
                "Open it with model.read(path, stream=True)"
            )
        return documents_of(data, tokenizer or Tokenizer(), streams)

    def _given_or_training(self, data: Documents) -> Corpus | Stream:
        if data is not None:
            return self._split(data)
        if self._model and self._training is None:
            raise ValueError(
                "pass the documents: a model has none of its own once it has been saved, copied "
                "or added to, or if it was not fitted to documents in memory"
            )
        return self._split(self._training)

    def _reading(self, data: Documents) -> Reading:
        return Reading(self._model, self._inference, self._given_or_training(data), self._n_threads)


def documents_of(data: Documents, tokenizer: Tokenizer | None, streams: bool) -> Corpus | Stream:
    """If `streams`, a source that can be read again but not indexed becomes a Stream."""
    if isinstance(data, Stream):
        return data
    if streams and is_streamed_source(data):
        return Stream.split_by(data, tokenizer)
    return as_corpus(data, tokenizer)
