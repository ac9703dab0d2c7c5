"""All that the page shows, as plain values for its scripts."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lda_fast._base.arrays import as_dense, largest
from lda_fast.corpus import Corpus
from lda_fast.corpus.tokens import words_of
from lda_fast.evaluation import Reading
from lda_fast.evaluation.perplexity import check_scorable
from lda_fast.evaluation.ranking import diversity, relevance
from lda_fast.evaluation.stability import roots_of
from lda_fast.model import Model
from lda_fast.model.description import describe_fit, describe_priors
from lda_fast.page.excerpts import Excerpts
from lda_fast.page.layout import places
from lda_fast.page.prevalence import Grouping, prevalence_content
from lda_fast.page.values import label, rounded

MOST_TOPICS = 2000
WORDS_SHOWN, WORDS_INDEXED, RECORDS_SHOWN = 15, 20_000, 500
EXCERPTS_IN_ALL, EXCERPTS_PER_TOPIC, FIELDS_SHOWN = 1600, 10, 5
SLIDER = np.linspace(0, 1, 11)


def check_size(n_topics: int) -> None:
    if n_topics > MOST_TOPICS:
        raise ValueError(f"a report can show {MOST_TOPICS:,} topics, not {n_topics:,}")


def content_of(model: Model, reading: Reading | None, grouping: Grouping) -> dict[str, Any]:
    check_size(model.settings.n_topics)
    if reading is None and grouping.by:
        raise ValueError("to show prevalence, the report needs the documents")
    overall = model.word_mixture(model.topic_shares())
    content = {
        "fit": f"{describe_fit(model)} {describe_priors(model)} The seed is {model.settings.seed}.",
        "totals": {"topics": model.settings.n_topics, "words": model.n_words},
        "diversity": diversity(model, 25),
        "topics": _topics(model, overall),
        "words_shown": WORDS_SHOWN,
        "index": _index(model, overall),
        "history": _history(model),
        "scores": {},
        "documents": [],
        "prevalence": [],
    }
    return content if reading is None else content | _of_documents(reading, grouping)


def _of_documents(reading: Reading, grouping: Grouping) -> dict[str, Any]:
    model, corpus = reading.model, reading.corpus
    check_scorable(corpus)
    groups = grouping.groups(reading)
    scores = {"npmi": reading.coherence()}
    scores |= reading.diagnostics() if isinstance(corpus, Corpus) else {}
    totals = {"documents": len(corpus), "words": model.n_words, "tokens": corpus.n_tokens}
    return {
        "totals": {"topics": model.settings.n_topics, **totals},
        "scores": {
            name: rounded(values, 9 if name == "tokens" else 3) for name, values in scores.items()
        },
        "documents": _documents(reading, corpus) if isinstance(corpus, Corpus) else [],
        "prevalence": [prevalence_content(reading, own) for own in groups],
    }


def _topics(model: Model, overall: NDArray[np.float64]) -> list[dict[str, Any]]:
    """With every word that some position of the slider would show."""
    roots, seeded = roots_of(model), list(model.settings.seed_words or ())
    similarities = (roots @ roots.T).astype(float)
    points, shares, top_words = places(similarities), model.topic_shares(), model.top_words(10)
    topics = []
    for k, row in enumerate(model.topic_rows()):
        at_0, at_1 = (relevance(row, overall, weight) for weight in (0, 1))
        ids = np.unique([largest(at_0 + w * (at_1 - at_0), WORDS_SHOWN) for w in SLIDER])
        topics.append(
            {
                "name": label(seeded[k]) if k < len(seeded) else None,
                "share": rounded(shares[k]),
                "top": list(map(label, top_words[k])),
                "words": list(map(label, words_of(ids, model.vocabulary))),
                "inside": rounded(row[ids], 6),
                "overall": rounded(overall[ids], 6),
                "place": rounded(points[k]),
                "near": [j for j in largest(similarities[k], 4).tolist() if j != k][:3],
            }
        )
    return topics


def _index(model: Model, overall: NDArray[np.float64]) -> list[list[Any]]:
    """For search: a frequent word, then up to three topics, each with its percentage of it."""
    entries = []
    frequent = largest(overall, WORDS_INDEXED)
    for ids in np.split(frequent, range(1000, len(frequent), 1000)):
        counts = as_dense(model.word_topic[ids])
        best = np.argsort(-counts, axis=1, kind="stable")[:, :3]
        totals = np.maximum(counts.sum(axis=1, keepdims=True), 1e-30)
        percents = np.rint(100 * np.take_along_axis(counts, best, 1) / totals).astype(int)
        found = zip(words_of(ids, model.vocabulary), best.tolist(), percents.tolist(), strict=True)
        for word, topics, own in found:
            pairs = zip(topics, own, strict=True)
            entries.append([label(word), *(x for pair in pairs if pair[1] for x in pair)])
    return entries


def _history(model: Model) -> dict[str, Any]:
    records = model.history[:: -(len(model.history) // RECORDS_SHOWN + 1)][::-1]
    names = ("iteration", "log_likelihood_per_token", "alpha_sum", "beta")
    return {name: rounded([record[name] for record in records], 7) for name in names}


def _documents(reading: Reading, corpus: Corpus) -> list[list[dict[str, Any]]]:
    excerpts, n_topics = Excerpts(reading.model, corpus), reading.model.settings.n_topics
    names = corpus.metadata.columns[:FIELDS_SHOWN]

    def document(d: int, topic: int) -> dict[str, Any]:
        proportions = reading.proportions[d]
        main = dict.fromkeys([topic, *largest(proportions, 3).tolist()])
        fields = ((name, corpus.metadata[name][d]) for name in names)
        return {
            "number": d,
            "fields": [[label(name), label(value)] for name, value in fields if value is not None],
            "topics": [[k, rounded(proportions[k], 2)] for k in main],
            "text": excerpts.of(d, topic, proportions),
        }

    top = reading.top_documents(max(min(EXCERPTS_IN_ALL // n_topics, EXCERPTS_PER_TOPIC), 1))
    return [[document(d, k) for d in docs] for k, docs in enumerate(top.tolist())]
