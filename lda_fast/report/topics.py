"""Plots of a model's topics: their words, their sizes, and their prevalence in groups."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from lda_fast._base.errors import check_integer
from lda_fast.corpus import Documents
from lda_fast.estimator import LDA
from lda_fast.report._pyplot import Axes, Figure, PercentFormatter
from lda_fast.report.panels import chosen_topics, panels

INCHES_PER_BAR = 0.2
MOST_TICKS = 6


def plot_words(
    model: LDA, topics: Iterable[int | str] | None = None, n_words: int = 10, **ranking: Any
) -> Figure:
    """The probabilities of each topic's `top_words`; by default for the twelve largest topics."""
    chosen, table = chosen_topics(model, topics), model.word_table(n_words, **ranking)
    picture, grid = panels(len(chosen), 2.6, 0.6 + INCHES_PER_BAR * n_words)
    for k, axes in zip(chosen, grid, strict=True):
        rows = table.take(table["topic"] == k)
        _bars(axes, rows["word"], rows["probability"])
        _title(axes, f"{model.topic_names_[k]} ({model.topic_shares_[k]:.1%})")
    return picture


def plot_shares(model: LDA, n_topics: int = 30, n_words: int = 5) -> Figure:
    """The largest topics' shares of the tokens, beside their top words."""
    table = model.topic_table(n_words)
    rows = table.take(
        np.argsort(-table["share"], kind="stable")[: check_integer("n_topics", n_topics, 1)]
    )
    picture, [axes] = panels(1, 7, 0.7 + INCHES_PER_BAR * len(rows))
    _bars(axes, (f"{row['words']}  {row['topic']}" for row in rows.to_records()), rows["share"])
    axes.set_xlabel("share of the tokens")
    return picture


def plot_prevalence(
    model: LDA,
    by: str | Iterable[Any],
    data: Documents = None,
    topics: Iterable[int | str] | None = None,
    **options: Any,
) -> Figure:
    """`LDA.prevalence` for some topics: a line with a band for dates and numbers, or else bars."""
    chosen, words = chosen_topics(model, topics), model.top_words(3)
    groups, found = model._prevalence(by, data, **options)
    shown = np.flatnonzero(found.n_docs)
    places = [groups.places[g] for g in shown if g < len(groups.places)] if groups.places else []
    as_line = len(places) > 2
    shown = shown[: len(places)] if as_line else shown
    picture, grid = panels(len(chosen), 3, 2 if as_line else 0.8 + INCHES_PER_BAR * len(shown))
    for k, axes in zip(chosen, grid, strict=True):
        mean, low, high = (table[shown, k] for table in (found.mean, found.low, found.high))
        top = 1.05 * min(high.max(), 1.5 * mean.max())  # a tiny group's interval has no bounds
        if as_line:
            axes.plot(places, mean)
            axes.fill_between(places, low, high, alpha=0.2, linewidth=0)
            axes.set_ylim(0, top)
            axes.yaxis.set_major_formatter(PercentFormatter(1))
            if groups.period:
                step = -(-len(shown) // MOST_TICKS)
                axes.set_xticks(
                    places[::step], [groups.labels[g] for g in shown[::step]], rotation=30
                )
        else:
            names = ("(missing)" if groups.labels[g] is None else groups.labels[g] for g in shown)
            _bars(axes, names, mean, xerr=[mean - low, high - mean])
            axes.set_xlim(0, top)
        _title(axes, f"{k}: {' '.join(words[k])}")
    return picture


def _bars(axes: Axes, labels: Iterable[Any], shares: Any, **options: Any) -> None:
    axes.barh(range(len(shares)), shares, **options)
    axes.set_yticks(range(len(shares)), [str(label)[:60] for label in labels], parse_math=False)
    axes.set_ylim(len(shares) - 0.4, -0.6)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.locator_params("x", nbins=4)


def _title(axes: Axes, text: str) -> None:
    axes.set_title(text[:60], size=9, loc="left", parse_math=False)
