"""Some documents as a model reads them, and the tables that follow."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lda_fast._base.arrays import largest
from lda_fast._base.frame import Frame
from lda_fast.corpus import Corpus, Stream
from lda_fast.corpus.lexicon import warn_of_unknown_words
from lda_fast.corpus.records import Records, column_of
from lda_fast.corpus.tokens import Tokens
from lda_fast.evaluation.assignment import Assignment
from lda_fast.evaluation.coherence import coherence
from lda_fast.evaluation.diagnostics import Columns, diagnose
from lda_fast.evaluation.perplexity import check_scorable
from lda_fast.evaluation.prevalence import Groups, Prevalence
from lda_fast.model import Inference, Model

TOPICS_PER_COPY = 16


class Reading:
    """If they are the training documents, what the fit found for them is used, and not inferred."""

    def __init__(
        self, model: Model, inference: Inference, source: Corpus | Stream, n_threads: int
    ) -> None:
        self.model, self.inference = model, inference
        self.source, self.n_threads = source, n_threads
        self.records = source.records if isinstance(source, Corpus) else Records()
        self.corpus = source.aligned(model.numbering, quiet=True)
        as_trained = self.corpus.scaled(model.settings.weight_scale)
        self.is_training = as_trained.fingerprint == model.fingerprint
        if not self.is_training and self.corpus is not source:
            warn_of_unknown_words(self.corpus.n_tokens, source.n_read)

    @cached_property
    def proportions(self) -> NDArray[np.float64]:
        if self.is_training and self.model.doc_topic:
            return self.model.doc_topics
        return self.inference.transform(self.corpus, self.n_threads)

    @cached_property
    def lengths(self) -> NDArray[np.int64]:
        blocks = (block.doc_lengths for block in self.corpus.blocks())
        return np.concatenate([np.zeros(0, np.int64), *blocks])

    def rows(self, docs: NDArray[np.int64], before: dict[str, Any], after: dict[str, Any]) -> Frame:
        """These documents' numbers, ids and other columns, and last their texts."""
        texts = {} if self.records.texts is None else {"text": self.records.texts[docs]}
        return self.records.metadata.take(docs).between(before | {"document": docs}, after | texts)

    def top_documents(self, n_docs: int) -> NDArray[np.int64]:
        """Topics by ranks. An empty document is never among them."""
        filled = np.flatnonzero(self.lengths)
        n_topics = self.model.settings.n_topics
        strips = (
            np.ascontiguousarray(self.proportions[filled, k : k + TOPICS_PER_COPY].T)
            for k in range(0, n_topics, TOPICS_PER_COPY)
        )
        return np.array([filled[largest(topic, n_docs)] for strip in strips for topic in strip])

    def distances_to(self, proportions: NDArray[np.float64]) -> NDArray[np.float64]:
        """Hellinger's, from 0 to 1."""
        overlap = np.einsum("dk,k->d", np.sqrt(self.proportions), np.sqrt(proportions))
        return np.asarray(np.sqrt(np.maximum(1 - overlap, 0)))

    def column(self, name: str) -> tuple[str, list[Any]]:
        """Its name as the documents spell it, and its values."""
        if isinstance(self.source, Stream):
            raise ValueError(f"a stream keeps no columns, and so has no {name!r}")
        name = self.records.metadata.name_of(name, "the documents' metadata")
        return name, self.records.metadata[name].tolist()

    def groups(self, by: str | Iterable[Any], period: str, date_format: str | None) -> Groups:
        if isinstance(by, str):
            return Groups.by(*self.column(by), period, date_format)
        name = str(getattr(by, "name", None) or "group")
        return Groups.by(name, column_of(by, "by", len(self.corpus)).tolist(), period, date_format)

    def prevalence(self, groups: Groups, level: float = 0.95) -> Prevalence:
        check_scorable(self.corpus)
        return Prevalence.of(groups, self.proportions, self.lengths > 0, level)

    def coherence(self, measure: str = "npmi", gensim: bool = False) -> NDArray[np.float64]:
        """With the defaults and no warning, for a column of a table."""
        if self.model.n_words < 2:
            return np.full(self.model.settings.n_topics, np.nan)
        return coherence(
            self.model, self.source, self.n_threads, measure, gensim=gensim, quiet=True
        )

    def diagnostics(self, n_words: int = 20) -> Columns:
        return diagnose(self.assignment(), n_words, self.n_threads).of_topics

    def assignment(self) -> Assignment:
        """A sampler's last topics if there are any, or else each word's most probable."""
        corpus, model, inference = self.corpus, self.model, self.inference
        if isinstance(corpus, Stream):
            raise ValueError("this needs documents in memory; pass a sample of the stream")
        check_scorable(corpus)
        if self.is_training and model.doc_starts is not None:
            topics = model.state["topics"]
        else:
            by_pair = inference.map_batches(inference.likeliest_topics, corpus, self.n_threads)
            topics = np.concatenate(by_pair)
            if corpus.tokens.weights is None:
                topics = topics[
                    np.searchsorted(_cells(corpus.tokens.counted()), _cells(corpus.tokens))
                ]
        scale = model.settings.weight_scale
        beta = float(np.mean(model.priors.beta)) / scale
        return Assignment(corpus.tokens, topics, model.priors.alpha / scale, beta)


def _cells(tokens: Tokens) -> NDArray[np.int64]:
    """Each token's place in the count matrix, row by row."""
    return (
        np.repeat(np.arange(len(tokens)) * tokens.n_words, np.diff(tokens.doc_starts))
        + tokens.words
    )
