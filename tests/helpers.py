import os
import subprocess
import sys
import tracemalloc
from datetime import date, timedelta
from functools import cache

import numpy as np
from scipy import sparse

from lda_fast import LDA, Corpus
from lda_fast.priors import CountSummary, Histogram


def summary_of(table, by_word=False):
    """The same table stands for the documents by topics, and for the topics by words."""
    table = np.array(table)
    rows, columns = np.nonzero(table)
    cells, totals = (
        Histogram(columns, table[rows, columns], np.ones(len(rows))),
        Histogram.of(table.sum(axis=1)),
    )
    return CountSummary(cells, totals, cells if by_word else cells.pooled(), totals, table.shape[1])


@cache
def synthetic(n_docs=600, length=80, n_words=400, n_topics=5, alpha=0.2, beta=0.05, seed=0):
    """Counts drawn from the model, and the true topics."""
    rng = np.random.default_rng(seed)
    topics = rng.dirichlet(np.full(n_words, beta), n_topics)
    mixtures = rng.dirichlet(np.broadcast_to(alpha, n_topics), n_docs) @ topics
    lengths = rng.poisson(length - 1, n_docs) + 1
    counts = rng.multinomial(lengths, mixtures / mixtures.sum(axis=1, keepdims=True))
    return sparse.csr_array(counts), topics


def on_the_grid():
    """Large enough that both kernels cut it into several groups, and with uneven rows."""
    return synthetic(2500, 80, 1500, 12)[0]


def fixed(n_topics, **settings):
    """A quick model for corpora too small to learn priors from."""
    return LDA(n_topics, **{"n_iter": 20, "priors": "fixed", "random_state": 0, **settings})


def assert_same_fit(one, other):
    for name in ("topic_word_", "alpha_", "beta_", "n_iter_"):
        np.testing.assert_array_equal(getattr(one, name), getattr(other, name), err_msg=name)
    for name in ("doc_topic_", "token_topics_"):
        assert hasattr(one, name) == hasattr(other, name)
        if hasattr(one, name):
            np.testing.assert_array_equal(*(np.concatenate(getattr(m, name)) for m in (one, other)))
    assert one.history_ == other.history_
    assert one.vocabulary_ == other.vocabulary_


def assert_finds(model, truth):
    distances = np.abs(truth[:, None] - model.topic_word_).sum(axis=2) / 2
    assert distances.min(axis=1).max() < 0.1


def assert_rows_are_distributions(table, shape):
    assert table.shape == shape
    assert table.dtype == np.float64
    assert (table > 0).all()
    np.testing.assert_allclose(table.sum(axis=1), 1, rtol=1e-12)


def peak_bytes(call):
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def python(*arguments, check=True, **environment):
    """-P keeps a checkout in the working directory from hiding the installed package."""
    done = subprocess.run(
        [sys.executable, "-P", *map(str, arguments)],
        capture_output=True,
        encoding="utf-8",
        env={**os.environ, **environment},
        timeout=300,
        check=False,
    )
    assert not check or done.returncode == 0, done.stderr
    return done


def write(folder, name, content):
    (path := folder / name).parent.mkdir(exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


@cache
def themed(n_docs=300):
    """A table of texts on three themes. The label names the main one, and the third grows."""
    themes = {
        "pets": "cats dogs mice bark purr paws leash kennel whiskers tails fur collar",
        "fruit": "apples pears plums ripen orchard juice cherries peel harvest jam figs lemons",
        "space": "rockets orbit planets stars launch comet moon gravity probe mars solar crater",
    }
    rng, words = np.random.default_rng(0), [text.split() for text in themes.values()]
    table = {"id": [], "text": [], "label": [], "date": []}
    for d in range(n_docs):
        main = 2 if rng.random() < d / n_docs else rng.integers(2)
        own = rng.choice([main, rng.integers(3)], 30, p=[0.8, 0.2])
        text = " the ".join(rng.choice(words[k], p=np.arange(12, 0, -1) / 78) for k in own)
        row = (f"{d:04}", text.capitalize(), list(themes)[main], date(2024, 1, 1) + timedelta(d))
        for column, value in zip(table.values(), row, strict=True):
            column.append(value)
    return table


@cache
def themed_model():
    """Its topics 0, 1 and 2 are pets, fruit and space."""
    table = themed()
    metadata = {name: table[name] for name in ("label", "date")}
    corpus = Corpus.from_texts(table["text"], ids=table["id"], metadata=metadata)
    seeds = {"pets": ["cats"], "fruit": ["apples"], "space": ["rockets"]}
    return fixed(3, n_iter=60, seed_words=seeds, device="cpu").fit(corpus), corpus
