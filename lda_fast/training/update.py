"""Add documents to a fitted model: SDM on the new ones, on top of the model's own counts."""

from dataclasses import replace

import numpy as np
import scipy
from numpy.typing import NDArray

from lda_fast._base.arrays import starts_of, with_rows
from lda_fast._base.errors import warn
from lda_fast._base.isa import padded
from lda_fast._base.memory import require_memory
from lda_fast._base.threads import Workers
from lda_fast.corpus import Corpus, Stream
from lda_fast.corpus.lexicon import Numbering
from lda_fast.corpus.pruning import least_documents
from lda_fast.engines import Table
from lda_fast.engines.feed import Feed, Part
from lda_fast.engines.minibatch import Driver, Rules
from lda_fast.model import Model
from lda_fast.training.start import seed_prior

# More batches would each have a document or two of a small addition, and bias it to rare words.
RULES = Rules("leave_one_out", "per_word", doc_passes=5, batches_per_pass=16, decay=0.51)
PASSES, FINAL_DOC_PASSES = 5, 30
NEGLIGIBLE = 0.01  # of an even share; a sparse table does not take on smaller counts


def add_documents(model: Model, corpus: Corpus | Stream, raw_text: bool, n_threads: int) -> Model:
    if len(corpus) == 0:
        return model
    numbering = _grown_vocabulary(model, corpus, raw_text)
    vocabulary, n_words = numbering.vocabulary, numbering.n_words
    corpus = corpus.aligned(numbering, quiet=True).scaled(model.settings.weight_scale)
    n_topics, n_samples = model.settings.n_topics, model.n_samples
    words = np.flatnonzero(corpus.word_totals())
    n_rows = 6 * len(words) + bool(model.doc_topic) * len(corpus)
    require_memory(4 * n_rows * padded(n_topics), f"Adding {len(corpus):,} documents")

    if model.tokens_seen:  # so each document comes to weigh as the tokens seen up to it
        seen = model.tokens_seen + corpus.total_weight
        fading = np.float32(model.tokens_seen / seen)
        model = replace(model, word_topic=model.word_topic * fading, tokens_seen=seen)
    priors = model.priors.with_words(n_words).plus(seed_prior(model.settings, corpus, vocabulary))
    word_topic, doc_topic = with_rows(model.word_topic, n_words), []
    if len(words):
        known, corpus = word_topic[words], corpus.keeping(words)
        feed = Feed(corpus, model.settings.seed)
        with Workers(n_threads, 4 * feed.n_pairs * padded(n_topics)) as workers:
            driver = Driver(feed, n_topics, RULES, workers)
            totals = model.topic_totals() / n_samples
            driver.build_on(priors, n_words, words, known / n_samples, totals)
            for epoch in range(PASSES):
                for index in range(feed.n_parts):
                    driver.learn(feed.part(epoch + 1, index), priors)
            for block in corpus.blocks() if model.doc_topic else ():
                counts = driver.doc_topic(Part.of(block), priors, FINAL_DOC_PASSES)
                doc_topic.append(counts * np.float32(n_samples))
        word_topic = _plus(word_topic, words, driver.table * np.float32(n_samples))
    elif model.doc_topic:
        doc_topic.append(np.zeros((len(corpus), n_topics), np.float32))
    return replace(
        model,
        priors=priors,
        word_topic=word_topic,
        doc_topic=(*model.doc_topic, *doc_topic),
        state={},
        doc_starts=None,
        fingerprint=None,
        vocabulary=vocabulary,
    )


def _grown_vocabulary(model: Model, corpus: Corpus | Stream, raw_text: bool) -> Numbering:
    """Without words on both sides, further columns are the new words."""
    if model.vocabulary is None:
        if corpus.n_words > model.n_words and not corpus.lexicon.from_words:
            warn(
                f"Columns {model.n_words} to {corpus.n_words - 1} are taken as new words. The "
                "columns before them must stand for the same words as in training."
            )
        return Numbering(max(model.n_words, corpus.n_words), None)
    if corpus.vocabulary is None:
        return model.numbering
    tokenizer, known = model.tokenizer, model.numbering.ids
    barred = tokenizer.stop_words | tokenizer.too_common if tokenizer else frozenset()
    used = corpus.doc_frequencies() >= (least_documents(len(corpus)) if raw_text else 1)
    candidates = (corpus.vocabulary[w] for w in np.flatnonzero(used))
    new = tuple(w for w in candidates if w not in known and w not in barred)
    return Numbering(model.n_words + len(new), model.vocabulary + new) if new else model.numbering


def _plus(table: Table, rows: NDArray[np.intp], counts: NDArray[np.float32]) -> Table:
    if isinstance(table, np.ndarray):
        table[rows] += counts
        return table
    totals = counts.sum(axis=1, keepdims=True, dtype=np.float64)
    counts[counts < totals * (NEGLIGIBLE / counts.shape[1])] = 0
    counts *= (totals / counts.sum(axis=1, keepdims=True, dtype=np.float64)).astype(np.float32)
    added, lengths = scipy.sparse.csr_array(counts), np.zeros(table.shape[0], np.int64)
    lengths[rows] = np.diff(added.indptr)
    added = scipy.sparse.csr_array((added.data, added.indices, starts_of(lengths)), table.shape)
    return scipy.sparse.csr_array(table + added)
