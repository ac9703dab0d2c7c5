"""A sampler's state over some instances, and MALLET's file of it."""

import gzip
from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from lda_fast._base.arrays import PIECE, all_below, places_among, starts_of
from lda_fast._base.files import PathLike
from lda_fast._base.memory import require_memory
from lda_fast.compat._shared import without_notes_on_empty_rows
from lda_fast.compat.mallet import java
from lda_fast.compat.mallet.instances import Instances, Pipe, first_bytes, output, refuse_java
from lda_fast.corpus import Corpus, Documents
from lda_fast.corpus.matrix import check_vocabulary
from lda_fast.corpus.readers.lines import read_lines
from lda_fast.corpus.tokens import Tokens, words_of
from lda_fast.estimator import LDA
from lda_fast.evaluation.assignment import Assignment
from lda_fast.priors import Priors

GZIP = b"\x1f\x8b"


@dataclass(frozen=True, eq=False)
class State(Assignment):
    instances: Instances

    @classmethod
    def of(cls, instances: Instances, topics: Any, alpha: Any, beta: Any) -> Self:
        priors = Priors.checked(alpha, float(beta), len(alpha))
        if topics.shape != instances.tokens.words.shape or not all_below(topics, len(alpha)):
            raise ValueError(f"each token needs a topic from 0 to {len(alpha) - 1}")
        return cls(instances.tokens, topics.astype(np.uint16), priors.alpha, float(beta), instances)

    @classmethod
    def of_model(cls, instances: Instances, model: LDA) -> Self:
        return cls.of(instances, model._model.state["topics"], model.alpha_, model.beta_)

    def model(self) -> LDA:
        """It can be resumed, on the same documents."""
        settings: dict[str, Any] = {"alpha": self.alpha, "beta": self.beta, "priors": "fixed"}
        model = LDA(len(self.alpha), n_iter=0, init=self.topics, progress=False, **settings)
        with without_notes_on_empty_rows():
            return model.fit(Corpus(self.tokens, ordered=True))

    def proportions(self) -> Iterator[NDArray[np.float64]]:
        """Some documents at a time."""
        step = max(PIECE // len(self.alpha), 1)
        for first in range(0, len(self.tokens), step):
            counts = self.doc_topic[first : first + step].toarray()
            yield (counts + self.alpha) / (counts.sum(axis=1, keepdims=True) + self.alpha.sum())

    def save(self, path: Path) -> None:
        """With the documents, as --output-model does."""
        self.instances.save(path, topics=self.topics, alpha=self.alpha, beta=np.array([self.beta]))

    @classmethod
    def load(cls, path: Path) -> Self:
        instances, arrays = Instances.load(path)
        if not arrays.keys() >= {"topics", "alpha", "beta"}:
            raise ValueError(f"{path} holds documents, and not a model from --output-model")
        return cls.of(instances, arrays["topics"], arrays["alpha"], arrays["beta"].item())

    def write(self, path: Path) -> None:
        check_words(self.instances)
        cells = [f"{w} {word}" for w, word in enumerate(self.instances.vocabulary)]
        alpha = "".join(f"{java.double(value)} " for value in self.alpha.tolist())
        sources = self.instances.sources
        with output(path) as raw, gzip.GzipFile("", "wb", 1, raw, mtime=0) as file:
            file.write(b"#doc source pos typeindex type topic\n")
            file.write(f"#alpha : {alpha}\n#beta : {java.double(self.beta)}\n".encode())
            for d, (start, end) in enumerate(pairwise(self.tokens.doc_starts.tolist())):
                front = f"{d} {'%20'.join(sources[d].split()) if sources else 'NA'}"
                own = zip(
                    self.tokens.ids_of(d).tolist(), self.topics[start:end].tolist(), strict=True
                )
                lines = [f"{front} {i} {cells[w]} {k}\n" for i, (w, k) in enumerate(own)]
                file.write("".join(lines).encode(errors="replace"))

    @classmethod
    def read(cls, path: Path) -> Self:
        """The words have the file's ids where it has no gaps, and the documents its numbers."""
        refuse_java(path, start := first_bytes(path))
        lines = enumerate(read_lines(path, "utf-8", zipped=start.startswith(GZIP)), 1)
        header = [line.partition(":") for _, line in islice(lines, 3)]
        docs, words, topics, names = array("q"), array("q"), array("q"), dict[int, str]()
        number, line = 2, ""
        try:
            (*_, alpha), (*_, beta) = (h for h in header if h[0].strip() in ("#alpha", "#beta"))
            priors = list(map(float, alpha.split())), float(beta)
            for number, line in lines:  # noqa: B007
                if line.strip():
                    front, _, word_id, word, topic = line.rstrip().rsplit(" ", 4)
                    docs.append(int(front.partition(" ")[0]))
                    words.append(w := int(word_id))
                    topics.append(int(topic))
                    if names.setdefault(w, word) != word:
                        raise ValueError(f"the id {w} is also that of {names[w]!r}")
        except (OverflowError, ValueError) as error:
            expected = "doc source pos typeindex type topic" if line else "#alpha and #beta"
            raise ValueError(f"{path}, line {number}: expected {expected} ({error})") from error
        if not docs or docs[0] < 0 or (np.diff(docs) < 0).any():
            raise ValueError(f"{path} has no tokens, or its documents are not in order")
        require_memory(100 * docs[-1], f"{path}, with {docs[-1]:,} documents,")
        ids = sorted(names)
        tokens = Tokens(
            np.searchsorted(ids, words).astype(np.int32),
            starts_of(np.bincount(docs)),
            len(ids),
            tuple(names[w] for w in ids),
        )
        try:
            check_vocabulary(tokens.vocabulary or ())
            return cls.of(Instances.numbered(tokens, Pipe()), np.array(topics), *priors)
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from error

    def on(self, instances: Instances) -> Self:
        """The same state over the instances that it was made from."""
        ours, theirs = self.tokens, instances.tokens
        ids = {word: w for w, word in enumerate(instances.vocabulary)}
        words = np.array([ids.get(word, -1) for word in self.instances.vocabulary])[ours.words]
        starts = np.unique(ours.doc_starts), np.unique(theirs.doc_starts)
        if not (np.array_equal(words, theirs.words) and np.array_equal(*starts)):
            raise ValueError(
                "the state was made from other documents or import options than --input"
            )
        return self.of(instances, self.topics, self.alpha, self.beta)


def check_words(instances: Instances) -> None:
    for word in instances.vocabulary:
        if not word or any(space in word for space in " \t\n\r"):
            raise ValueError(f"the word {word!r} would shift the columns of a state file")


def read_state(path: PathLike) -> LDA:
    """A model from MALLET's --output-state file. It is as if just fitted to those documents."""
    return State.read(Path(path)).model()


def write_state(model: LDA, path: PathLike, data: Documents = None) -> None:
    """Write a state file that MALLET's --input-state takes, for the same tokens imported by it.

    `data` is by default the documents just fitted. A sampler gives its own documents' last topics,
    and otherwise each word takes its most probable. A beta that varies is written as its mean.
    """
    found = model._reading(data).assignment()
    tokens = found.tokens
    if tokens.weights is not None:
        raise ValueError("a state file has a line for each token, and needs whole counts")
    used, firsts = np.unique(tokens.words, return_index=True)
    order = used[np.argsort(firsts)]  # MALLET numbers the words as they first appear
    words = words_of(order, model.vocabulary_)
    tokens = tokens.renumbered(places_among(order, tokens.n_words), len(order), words)
    State.of(Instances.numbered(tokens, Pipe()), found.topics, found.alpha, found.beta).write(
        Path(path)
    )
