"""`choose_k`: fit several numbers of topics from several seeds, and recommend one."""

import html
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lda_fast._base.errors import check_integer
from lda_fast._base.frame import Frame
from lda_fast._base.threads import SMALL_JOB, Workers, count_threads
from lda_fast.corpus import Corpus, Documents, Stream, as_corpus
from lda_fast.estimator.lda import LDA
from lda_fast.evaluation.coherence import coherence
from lda_fast.evaluation.stability import match, profiles_of
from lda_fast.model.record import MOST_TOPICS
from lda_fast.training.observers import counter

CANDIDATES = (5, 10, 20, 40, 80)
HELD_OUT_SHARE, LEAST_DOCUMENTS = 0.1, 20
AS_GOOD = 0.005  # perplexities this close are a tie
NEARLY_AS_COHERENT = 0.1


@dataclass(frozen=True, eq=False)
class Choice:
    """What `choose_k` returns. `lda_fast.report.plot_choice` draws it.

    Attributes
    ----------
    n_topics : int
        The recommendation.
    reason : str
    table : Frame
        For each `n_topics`: the means over the seeds of held-out `perplexity`, `coherence` (NPMI)
        and `diversity`, the standard deviations `perplexity_sd` and `coherence_sd`, and
        `stability`, the similarity of matched topics between seeds, weighted by their shares.
    """

    n_topics: int
    reason: str
    table: Frame

    def __repr__(self) -> str:
        return f"{self.table.to_text()}\n\n{self.reason}"

    def _repr_html_(self) -> str:
        return f"{self.table._repr_html_()}<p>{html.escape(self.reason)}</p>"


class _Fit(NamedTuple):
    perplexity: float
    coherence: float
    diversity: float
    profiles: NDArray[np.float32]
    shares: NDArray[np.float64]


def choose_k(
    data: Documents,
    n_topics: Iterable[int] = CANDIDATES,
    *,
    n_seeds: int = 3,
    random_state: int = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
    **settings: Any,
) -> Choice:
    """Fit each number of topics from each seed, with a tenth of the documents held out.

    If perplexity levels off, the recommendation is the fewest topics that predict as well as any.
    On real text it often keeps falling, and the recommendation is then the most topics that are
    nearly as coherent as any.

    Parameters
    ----------
    data : Corpus, raw strings, lists of tokens, or counts
    n_topics : iterable of int
        The candidates.
    n_seeds : int
        Fits of each. Stability needs two.
    random_state : int
        Chooses the held-out documents, and is the first of the seeds.
    **settings
        For `LDA`, as are `n_jobs` and `progress`.
    """
    given = n_topics if isinstance(n_topics, Iterable) else [n_topics]
    candidates = sorted({check_integer("n_topics", k, 1, MOST_TOPICS) for k in given})
    if len(candidates) < 2:
        raise ValueError("n_topics must list at least two numbers of topics to choose from")
    first_seed = check_integer("random_state", random_state, 0)
    seeds = range(first_seed, first_seed + check_integer("n_seeds", n_seeds, 1, 1000))
    runs = [(k, seed) for k in reversed(candidates) for seed in seeds]  # the longest first
    n_threads = count_threads(n_jobs)
    at_once = 1 if settings.get("device") == "cuda" else min(n_threads, len(runs))
    threads_each = n_threads // at_once
    unfitted = [LDA(k, progress=progress, **settings) for k in candidates]  # which checks them
    if isinstance(data, Stream) or unfitted[0]._client_holding(data):
        raise ValueError("choose_k needs documents in memory; pass a sample of them")
    corpus = as_corpus(data)
    train, held_out = _split(corpus, first_seed)

    def fit(run: int) -> _Fit:
        k, seed = runs[run]
        model = LDA(k, random_state=seed, n_jobs=threads_each, progress=False, **settings)
        model.fit(train, callback=lambda _: bool(workers.cancelled[0]))
        npmi = coherence(model._model, corpus, threads_each, quiet=True).mean()
        scores = model.perplexity(held_out), float(npmi), model.diversity()
        advance()
        return _Fit(*scores, profiles_of(model._model), model.topic_shares_)

    with counter(progress, len(runs), "fits") as advance, Workers(at_once, SMALL_JOB) as workers:
        fits = dict(zip(runs, workers.run(fit, len(runs)), strict=True))
    rows = [_summary([fits[k, seed] for seed in seeds]) for k in candidates]
    columns = {name: np.array([row[name] for row in rows]) for name in rows[0]}
    table = Frame({"n_topics": np.array(candidates), **columns})
    return Choice(*_recommend(table), table)


def _split(corpus: Corpus, seed: int) -> tuple[Corpus, Corpus]:
    """Without empty documents, and the held-out ones without words that training lacks."""
    docs = np.random.default_rng(seed).permutation(np.flatnonzero(corpus.doc_lengths))
    if len(docs) < LEAST_DOCUMENTS:
        raise ValueError(
            f"choose_k holds out a tenth of the documents, and needs at least {LEAST_DOCUMENTS} "
            f"that have words, not {len(docs)}. Cut long texts into parts"
        )
    held, kept = np.split(docs, [round(HELD_OUT_SHARE * len(docs))])
    train, held_out = (corpus.tokens.select(np.sort(part)) for part in (kept, held))
    return Corpus(train), Corpus(held_out.where(train.word_counts()[held_out.words] > 0))


def _summary(fits: list[_Fit]) -> dict[str, float]:
    perplexities, coherences, diversities, *_ = zip(*fits, strict=True)
    several = len(fits) > 1
    pairs = [match(a.profiles, b.profiles)[1] @ a.shares for a, b in combinations(fits, 2)]
    return {
        "perplexity": float(np.mean(perplexities)),
        "perplexity_sd": float(np.std(perplexities, ddof=1)) if several else np.nan,
        "coherence": float(np.mean(coherences)),
        "coherence_sd": float(np.std(coherences, ddof=1)) if several else np.nan,
        "stability": float(np.mean(pairs)) if several else np.nan,
        "diversity": float(np.mean(diversities)),
    }


def _recommend(table: Frame) -> tuple[int, str]:
    counts, perplexities, coherences = (table[c] for c in ("n_topics", "perplexity", "coherence"))
    best = int(perplexities.argmin())
    row = int(np.argmax(perplexities <= perplexities[best] * (1 + AS_GOOD)))
    if row < len(table) - 1:
        tie = (
            f"within {AS_GOOD:.1%} of the lowest, with fewer topics" if row < best else "the lowest"
        )
        why = f"its held-out perplexity, {perplexities[row]:,.5g}, is {tie}."
        why += " It is the fewest tried, so try fewer too." * bool(row == 0 and counts[0] > 2)
    else:
        most = coherences.max()
        row = int(np.flatnonzero(coherences >= most - NEARLY_AS_COHERENT * abs(most))[-1])
        why = (
            f"held-out perplexity is still falling at {counts[-1]}, and these are the most topics "
            f"whose coherence (NPMI {coherences[row]:.3f}) is within {NEARLY_AS_COHERENT:.0%} of "
            "the best."
        )
        why += " It is the most tried, so try more too." * (row == len(table) - 1)
    if not np.isnan(agreement := table["stability"][row]):
        why += f" Topics from different seeds match with a similarity of {agreement:.2f}."
    return int(counts[row]), f"Use {counts[row]} topic{'s' * int(counts[row] > 1)}: {why}"
