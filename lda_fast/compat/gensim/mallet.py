"""The LdaMallet of gensim 3, in this process."""

import secrets
import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import scipy
from gensim import utils
from gensim.models.basemodel import BaseTopicModel
from numpy.typing import NDArray

from lda_fast._base.arrays import largest
from lda_fast._base.threads import count_threads
from lda_fast.compat._shared import infer, model_for
from lda_fast.compat.gensim.bags import Bag, blocks_of, matrix_of, rows_of
from lda_fast.compat.gensim.models import LdaModel
from lda_fast.compat.mallet import reports
from lda_fast.compat.mallet.instances import Instances, Pipe, standard_stop_words
from lda_fast.compat.mallet.state import State
from lda_fast.compat.mallet.training import Training
from lda_fast.corpus import Corpus
from lda_fast.corpus.matrix import tokens_from_rows
from lda_fast.corpus.tokens import Tokens
from lda_fast.estimator import LDA

type Topics = list[tuple[int, float]]


class LdaMallet(utils.SaveLoad, BaseTopicModel):
    """MALLET's sampler and defaults, on a gensim corpus. `mallet_path` is not used.

    `alpha` is the sum over the topics, and after training has an entry for each. The original
    always dropped MALLET's English stop words; here that takes `remove_stopwords=True`.
    """

    def __init__(
        self,
        mallet_path: Any = None,
        corpus: Iterable[Bag] | None = None,
        num_topics: int = 100,
        alpha: Any = 50,
        id2word: Any = None,
        workers: int = 4,
        prefix: str | None = None,
        optimize_interval: int = 0,
        iterations: int = 1000,
        topic_threshold: float = 0.0,
        random_seed: int = 0,
        *,
        remove_stopwords: bool = False,
    ) -> None:
        if corpus is None and id2word is None:
            raise ValueError("give a corpus or id2word, to tell the size of the vocabulary")
        self.id2word = utils.dict_from_corpus(corpus) if id2word is None else id2word
        self.num_terms = 1 + max(self.id2word.keys(), default=-1)
        if self.num_terms == 0:
            raise ValueError("there are no words to model")
        self.mallet_path, self.num_topics, self.alpha = mallet_path, num_topics, alpha
        self.workers, self.optimize_interval = workers, optimize_interval
        self.iterations, self.topic_threshold = iterations, topic_threshold
        self.random_seed, self.remove_stopwords = random_seed, remove_stopwords
        self.prefix = prefix or str(Path(tempfile.gettempdir(), f"{secrets.token_hex(8)}_"))
        if corpus is not None:
            self.train(corpus)

    def train(self, corpus: Iterable[Bag]) -> None:
        blocks = [matrix_of([], self.num_terms), *blocks_of(corpus, self.num_terms)]
        tokens = Corpus.from_matrix(scipy.sparse.vstack(blocks, "csr")).tokens
        if tokens.weights is not None:
            raise ValueError("LdaMallet needs whole counts; LdaModel takes weights such as TF-IDF")
        if self.remove_stopwords:
            stopped = standard_stop_words()
            kept = np.array([word.lower() not in stopped for word in self._words()], bool)
            tokens = tokens.where(kept[tokens.words])
        training = Training(
            num_topics=self.num_topics,
            alpha=float(np.sum(self.alpha)),
            num_iterations=self.iterations,
            num_threads=min(self.workers, count_threads(None)),
            optimize_interval=self.optimize_interval,
            random_seed=self.random_seed,
        )
        state = training.run(self._instances(tokens))
        # As plain arrays, so that a saved model depends on no class but this.
        self._tokens, self._topics = (tokens.words, tokens.doc_starts), state.topics
        self.alpha, self.beta = state.alpha, state.beta
        self.word_topics = self.wordtopics = state.topic_word.toarray()
        self._seen = self.word_topics.any(axis=0)

    def __getitem__(self, bow: Any, iterations: int = 100) -> Topics | list[Topics]:
        is_corpus, corpus = utils.is_corpus(bow)
        rows = list(map(self._pairs, self._infer(corpus if is_corpus else [bow], normalize=True)))
        return rows if is_corpus else rows[0]

    def load_document_topics(self) -> Iterator[Topics]:
        """Those of the training documents."""
        return (self._pairs(row) for rows in self._state().proportions() for row in rows)

    def load_word_topics(self) -> NDArray[np.float64]:
        return np.array(self.word_topics)

    def read_doctopics(
        self, fname: str, eps: float = 1e-6, renorm: bool = True
    ) -> Iterator[Topics]:
        """From a file of MALLET's --output-doc-topics, in either of its layouts."""
        with utils.open(fname, encoding="utf-8") as lines:
            for line in lines:
                if line.startswith("#doc") or not line.strip():
                    continue
                fields = line.rstrip().split("\t")[2:]
                paired = not fields or fields[0].isdecimal()
                topics = map(int, fields[::2]) if paired else range(len(fields))
                shares = zip(topics, map(float, fields[1::2] if paired else fields), strict=True)
                yield _shares(dict(shares), eps, renorm)

    def get_topics(self) -> NDArray[np.float64]:
        """Without smoothing. A topic that has no tokens is even."""
        counts = self.word_topics + (self.word_topics.sum(axis=1, keepdims=True) == 0)
        return np.asarray(counts / counts.sum(axis=1, keepdims=True))

    def show_topic(
        self, topicid: int, topn: int = 10, num_words: int | None = None
    ) -> list[tuple[str, float]]:
        counts = self.word_topics[topicid]
        best = largest(counts, num_words or topn).tolist()
        return [(self.id2word[w], counts[w] / max(counts.sum(), 1)) for w in best]

    def show_topics(
        self, num_topics: int = 10, num_words: int = 10, log: bool = False, formatted: bool = True
    ) -> list[tuple[int, Any]]:
        """If not all, as in gensim: half with the least alpha, and half with the greatest."""
        chosen = list(range(self.num_topics))
        if 0 <= num_topics < self.num_topics:
            order, half = np.argsort(self.alpha, kind="stable").tolist(), num_topics // 2
            chosen = order[:half] + order[len(order) - (num_topics - half) :]
        show = self.print_topic if formatted else self.show_topic
        return [(k, show(k, topn=num_words)) for k in chosen]

    def inference(self, chunk: Iterable[Bag], collect_sstats: bool = False) -> Any:
        """This and `state` let pyLDAvis take the model as it is."""
        if collect_sstats:
            return malletmodel2ldamodel(self).inference(chunk, collect_sstats)
        return self._infer(chunk, normalize=False), None

    @property
    def state(self) -> Any:
        return malletmodel2ldamodel(self).state

    def fstate(self) -> str:
        """Each of these writes its file, and returns the path."""
        return self._written("state.mallet.gz", State.write)

    def fdoctopics(self) -> str:
        def write(state: State, path: Path) -> None:
            lines = reports.doc_topics(state.instances, state.proportions(), self.topic_threshold)
            reports.write(path, lines)

        return self._written("doctopics.txt", write)

    def ftopickeys(self) -> str:
        return self._written(
            "topickeys.txt", lambda s, path: reports.write(path, reports.keys(s, 20))
        )

    def fwordweights(self) -> str:
        return self._written(
            "wordweights.txt", lambda s, p: reports.write(p, reports.word_weights(s))
        )

    def finferencer(self) -> str:
        return self._written("inferencer.mallet", lambda state, path: state.model().save(path))

    def fcorpusmallet(self) -> str:
        return self._written("corpus.mallet", lambda state, path: state.instances.save(path))

    def fcorpustxt(self) -> str:
        def write(state: State, path: Path) -> None:
            docs = range(len(state.tokens))
            reports.write(path, (f"{d} 0 {' '.join(state.tokens.strings(d))}\n" for d in docs))

        return self._written("corpus.txt", write)

    def _written(self, name: str, write: Callable[[State, Path], object]) -> str:
        if hasattr(self, "word_topics"):
            write(self._state(), Path(self.prefix + name))
        return self.prefix + name

    def _words(self) -> tuple[str, ...]:
        known = set(self.id2word.keys())
        return tuple(str(self.id2word[w]) if w in known else f"#{w}" for w in range(self.num_terms))

    def _instances(self, tokens: Tokens) -> Instances:
        pipe = Pipe(token_regex=r"\S+", preserve_case=True)
        return Instances.numbered(replace(tokens, vocabulary=self._words()), pipe)

    def _state(self) -> State:
        instances = self._instances(Tokens(*self._tokens, self.num_terms, None))
        return State.of(instances, self._topics, self.alpha, self.beta)

    def _infer(self, bags: Iterable[Bag], normalize: bool) -> NDArray[np.float64]:
        """As in MALLET, words that training never saw are skipped."""

        def build() -> LDA:
            return LDA.from_counts(self.word_topics, alpha=self.alpha, beta=self.beta)

        rows = rows_of(bags, self.num_terms)
        rows.data[:] *= self._seen[rows.indices]
        pairs = tokens_from_rows(rows, self.num_terms, as_weights=True)
        return infer(model_for(self, self.word_topics, self.alpha, build), pairs, normalize)

    def _pairs(self, proportions: NDArray[np.float64]) -> Topics:
        return _shares(dict(enumerate(proportions.tolist())), max(self.topic_threshold, 1e-6), True)


def _shares(shares: dict[int, float], least: float, renorm: bool) -> Topics:
    kept = {k: share for k, share in sorted(shares.items()) if share > least}
    total = sum(kept.values()) if renorm else 1
    return [(k, share / total) for k, share in kept.items()]


def malletmodel2ldamodel(
    mallet_model: LdaMallet, gamma_threshold: float = 0.001, iterations: int = 50
) -> LdaModel:
    """An LdaModel with the same topics and priors."""
    model = LdaModel(
        id2word=mallet_model.id2word,
        num_topics=mallet_model.num_topics,
        alpha=mallet_model.alpha,
        eta=mallet_model.beta,
        iterations=iterations,
        gamma_threshold=gamma_threshold,
        dtype=np.float64,
    )
    model.state.sstats[...] = mallet_model.word_topics
    model.num_updates = model.state.numdocs = len(mallet_model._tokens[1]) - 1
    model.sync_state()
    return model
