"""The part of a document that best shows a topic, with each word marked by its likeliest topic."""

import re
from collections.abc import Iterator, Mapping
from itertools import groupby, islice

import numpy as np
from numpy.typing import NDArray

from lda_fast._base.arrays import as_dense
from lda_fast.corpus import Corpus
from lda_fast.corpus.splitting import UNSPACED, compiled, decoded, normalized
from lda_fast.corpus.tokens import words_of
from lda_fast.model import Model

BYTES_SHOWN, LETTERS_SEARCHED = 700, 100_000
UNMARKED = -1
LINE_BREAK = re.compile(r"<br\s*/?>|</?p>", re.I)
BETWEEN_WORDS = re.compile("[ _-]+")
PIECE = rf"(?V1)[{UNSPACED}]|[[\p{{L}}\p{{M}}\p{{N}}\u200c\u200d]--[{UNSPACED}]]+(?:['’]t\b)?|\S"
MOST_PIECES, SHORTEST_STEM = 12, 4


class Excerpts:
    def __init__(self, model: Model, corpus: Corpus) -> None:
        self._corpus, self._vocabulary = corpus, model.vocabulary
        self._counts, self._betas, self._totals = model.word_weights()
        self._stems = bool(model.tokenizer and model.tokenizer.function_name)
        self._signs = [
            re.compile("|".join(re.escape(word.split("_")[0] or word) for word in words))
            for words in model.top_words(20)
        ]

    def of(self, d: int, topic: int, proportions: NDArray[np.float64]) -> list[str | int]:
        """Texts and their topics in turn. Without raw texts, the document's words stand in."""
        ids, counts = np.unique(self._corpus.tokens.ids_of(d), return_counts=True)
        if self._corpus.texts is not None:
            text = LINE_BREAK.sub(" ", decoded(self._corpus.texts[d][:LETTERS_SEARCHED]))
        elif self._corpus.ordered:
            text = " ".join(self._corpus[d])[:LETTERS_SEARCHED]
        else:
            text = " ".join(words_of(ids[np.argsort(-counts, kind="stable")], self._vocabulary))
        text = " ".join(text.split())
        excerpt = self._best_part(text, topic if self._corpus.ordered else None)

        plain = normalized(excerpt)
        words = dict(zip(map(normalized, words_of(ids, self._vocabulary)), ids, strict=True))
        words = {word: w for word, w in words.items() if word.split("_")[0] in plain}
        topics = self._likeliest(np.array(list(words.values()), np.intp), proportions)
        runs = groupby(self._marks(excerpt, dict(zip(words, topics, strict=True))), lambda m: m[1])
        return [item for k, run in runs for item in ("".join(text for text, _ in run), k)]

    def _best_part(self, text: str, topic: int | None) -> str:
        length, start = BYTES_SHOWN * len(text) // max(len(text.encode(errors="replace")), 1), 0
        if topic is not None and len(text) > 2 * length:
            hits = np.array([hit.start() for hit in self._signs[topic].finditer(text.lower())], int)
            if len(hits):
                best = hits[np.argmax(np.searchsorted(hits, hits + length) - np.arange(len(hits)))]
                sentence = text.rfind(". ", max(best - length // 5, 0), best)
                start = 0 if best < length // 5 else best if sentence < 0 else sentence + 2
                start = max(text.rfind(" ", max(start - 30, 0), start) + 1, start - 30)
        end = start + length
        if end < len(text):
            end = max(text.rfind(" ", start, end), end - 30)
        return "… " * int(start > 0) + text[start:end] + " …" * int(end < len(text))

    def _likeliest(self, ids: NDArray[np.intp], proportions: NDArray[np.float64]) -> list[int]:
        weights = as_dense(self._counts[ids]) + self._betas[ids, None]
        return list((weights * (proportions / self._totals)).argmax(axis=1).tolist())

    def _marks(self, text: str, topics: Mapping[str, int]) -> Iterator[tuple[str, int]]:
        """The longest run of pieces that spells a word, as it stands or joined as a phrase is."""
        find = compiled(PIECE).finditer
        spans = [piece.span() for piece in find(text)]
        most = max((len(list(islice(find(word), MOST_PIECES))) for word in topics), default=1)
        done = i = 0
        while i < len(spans):
            start = spans[i][0]
            for n in range(min(max(most, 1), len(spans) - i), 0, -1):
                written = normalized(text[start : spans[i + n - 1][1]])
                topic = topics.get(written, topics.get(BETWEEN_WORDS.sub("_", written)))
                if topic is not None:
                    break
            if topic is None and self._stems:
                stems = (written[:end] for end in range(len(written), SHORTEST_STEM - 1, -1))
                topic = next((topics[stem] for stem in stems if stem in topics), None)
            i += n
            if topic is not None:
                yield from [(text[done:start], UNMARKED)] * (done < start)
                yield text[start : (done := spans[i - 1][1])], topic
        yield text[done:], UNMARKED
