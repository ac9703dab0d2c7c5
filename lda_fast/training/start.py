"""What a fit starts from, once its documents are known: its first priors and its first topics."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import scipy

from lda_fast._base.arrays import all_below
from lda_fast._base.errors import warn
from lda_fast.corpus import Stream, Training
from lda_fast.corpus.splitting import normalized
from lda_fast.corpus.tokens import words_of
from lda_fast.engines import Start
from lda_fast.model import Settings
from lda_fast.priors import Priors

# A seed word's extra prior in its topic, for each of its tokens in the corpus.
SEED_WEIGHT = 0.5


def check_fit(settings: Settings, corpus: Training) -> None:
    """Check that the documents can be fitted, and report what of them or of the seeds is unused."""
    if len(corpus) == 0:
        raise ValueError("there are no documents to fit")
    if corpus.n_tokens == 0:
        cause = (
            ", or were emptied by filtering: stop words, numbers and single letters do not count"
        )
        raise ValueError(
            f"all {len(corpus):,} documents are empty{cause if corpus.tokenizer else ''}"
        )
    if settings.start.n_words not in (None, corpus.n_words):
        raise ValueError(
            f"beta is for {settings.start.n_words:,} words, but the documents have a vocabulary of "
            f"{corpus.n_words:,}. Make a Corpus first, and follow the order of its vocabulary"
        )
    if settings.seed_words:
        _report_seeds(
            settings.seed_words, _seed_ids(settings.seed_words, corpus, corpus.vocabulary)
        )
    if n_empty := corpus.n_empty:
        warn(
            f"{n_empty:,} of {len(corpus):,} documents have no words. Their topic proportions are "
            "those of the prior."
        )


def first_priors(settings: Settings, n_words: int) -> Priors:
    """Without the seeds."""
    priors, learner, scale = settings.start, settings.learner, settings.weight_scale
    if not priors.flat:  # which is kept, so it must follow the weights
        extra = None if priors.extra is None else priors.extra * scale
        priors = replace(priors, beta=priors.beta * scale, extra=extra)
    if learner and learner.by_word:
        priors = replace(priors, beta=priors.word_betas(n_words).copy())
    return priors


def seed_prior(
    settings: Settings, corpus: Training, vocabulary: Sequence[str] | None
) -> "scipy.sparse.csr_array[np.float64] | None":
    """What the seed words' tokens in these documents add to the prior, as words by topics."""
    if not settings.seed_words:
        return None
    found = _seed_ids(settings.seed_words, corpus, vocabulary)
    cells = sorted({(w, k) for k, ids in enumerate(found) for w in ids.values()})
    words, topics = np.array(cells, np.int64).reshape(-1, 2).T
    weights = SEED_WEIGHT * corpus.word_totals()[words]
    return scipy.sparse.csr_array(
        (weights, (words, topics)), shape=(corpus.n_words, settings.n_topics)
    )


def _seed_ids(
    seed_words: Mapping[str, Sequence[str]],
    corpus: Training,
    vocabulary: Sequence[str] | None,
) -> list[dict[str, int]]:
    """For each topic, those of its words that occur: as written, or else as text is split."""
    used = np.flatnonzero(corpus.word_totals())
    ids = dict(zip(words_of(used, vocabulary), used.tolist(), strict=True))
    return [
        {word: w for word in words if (w := ids.get(word, ids.get(normalized(word)))) is not None}
        for words in seed_words.values()
    ]


def _report_seeds(seed_words: Mapping[str, Sequence[str]], found: list[dict[str, int]]) -> None:
    advice = "A seed is one word, and must not be a stop word, or pruned as too rare or too common."
    missing = []
    for (name, words), ids in zip(seed_words.items(), found, strict=True):
        if not ids:
            raise ValueError(
                f"none of the seed words of {name!r} is in these documents: {words}. {advice}"
            )
        missing += [f"{word!r} ({name})" for word in words if word not in ids]
    if missing:
        warn(f"Seed words that are not in the vocabulary: {', '.join(missing)}. {advice}")


def start_from(init: Any, corpus: Any, n_topics: int) -> Start:
    if isinstance(init, str):
        return Start()
    if isinstance(corpus, Stream):
        raise ValueError("init cannot give the topics of a stream's tokens")
    if np.ndim(next(iter(init), 0)) > 0:
        if [len(row) for row in init] != corpus.doc_lengths.tolist():
            raise ValueError("init must have, for each document, as many topics as it has tokens")
        init = np.concatenate([row for row in init if len(row)])
    topics, n_tokens = np.asarray(init), corpus.n_tokens
    if topics.shape != (n_tokens,):
        raise ValueError(f"init has {topics.size:,} topics but the corpus {n_tokens:,} tokens")
    if topics.dtype.kind not in "ui" or not all_below(topics, n_topics):
        raise ValueError(f"init must hold whole numbers from 0 to {n_topics - 1}")
    return Start(topics=topics.astype(np.uint16))
