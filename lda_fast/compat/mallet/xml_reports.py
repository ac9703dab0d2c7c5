"""MALLET's XML files: its two topic reports, and the diagnostics."""

import re
from collections import Counter
from collections.abc import Iterator
from xml.sax.saxutils import escape

import numpy as np

from lda_fast.compat.mallet import java
from lda_fast.compat.mallet.reports import top_words
from lda_fast.compat.mallet.state import State
from lda_fast.corpus.tokens import words_of
from lda_fast.evaluation.diagnostics import diagnose

NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
DECIMALS = {"count": 0, "docs": 0, "prob": 5, "cumulative": 5}
N_TITLES, PHRASE_WEIGHT = 10, 100


def _text(word: str) -> str:
    return escape(NOT_IN_XML.sub("\ufffd", word), {'"': "&quot;"})


def topic_report(state: State, n_top: int) -> Iterator[str]:
    yield "<?xml version='1.0' ?>\n<topicModel>\n"
    totals, alpha = state.topic_word.sum(axis=1), state.alpha.tolist()
    for k, words in enumerate(top_words(state, n_top)):
        yield f"  <topic id='{k}' alpha='{java.double(alpha[k])}' totalTokens='{totals[k]:.0f}'>\n"
        for rank, (word, count) in enumerate(words, 1):
            yield f"\t<word rank='{rank}' count='{java.double(count)}'>{_text(word)}</word>\n"
        yield "  </topic>\n"
    yield "</topicModel>\n"


def phrase_report(state: State, n_top: int) -> Iterator[str]:
    yield "<?xml version='1.0' ?>\n<topics>\n"
    totals, alpha = state.topic_word.sum(axis=1).tolist(), state.alpha.tolist()
    for k, (words, phrases) in enumerate(
        zip(top_words(state, n_top), _phrases(state), strict=True)
    ):
        common = phrases.most_common(n_top)
        weights = Counter(dict(words)) + Counter(
            {p: PHRASE_WEIGHT * n for p, n in common if n > 20}
        )
        titles = _text(", ".join(title for title, _ in weights.most_common(N_TITLES)))
        yield (
            f'  <topic id="{k}" alpha="{java.double(alpha[k])}" totalTokens="{totals[k]:.0f}" '
            f'titles="{titles}">\n'
        )
        for tag, items, total in (("word", words, totals[k]), ("phrase", common, phrases.total())):
            for text, count in items:
                figures = f'weight="{java.double(count / total)}" count="{count:.0f}"'
                yield f"\t<{tag} {figures}>{_text(text)}</{tag}>\n"
        yield "  </topic>\n"
    yield "</topics>\n"


def _phrases(state: State) -> list[Counter[str]]:
    """For each topic, its runs of two or more neighbouring tokens."""
    tokens, topics = state.tokens, state.topics
    cuts = np.union1d(np.flatnonzero(topics[1:] != topics[:-1]) + 1, tokens.doc_starts)
    runs = np.flatnonzero(np.diff(cuts) > 1)
    found: list[Counter[str]] = [Counter() for _ in state.alpha]
    for start, end in zip(cuts[runs].tolist(), cuts[runs + 1].tolist(), strict=True):
        found[topics[start]][" ".join(words_of(tokens.words[start:end], tokens.vocabulary))] += 1
    return found


def diagnostics(state: State, n_top: int, n_threads: int) -> Iterator[str]:
    of_topics, of_words = diagnose(state, n_top, n_threads)
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<model>\n'
    for k, words in enumerate(top_words(state, n_top)):
        scores = "".join(f" {name}='{java.fixed(own[k])}'" for name, own in of_topics.items())
        yield f"<topic id='{k}'{scores}>\n"
        for i, (word, _) in enumerate(words):
            scores = "".join(
                f" {name}='{java.fixed(own[k, i], DECIMALS.get(name, 4))}'"
                for name, own in of_words.items()
            )
            yield f"<word rank='{i + 1}'{scores}>{_text(word)}</word>\n"
        yield "</topic>\n"
    yield "</model>\n\n"
