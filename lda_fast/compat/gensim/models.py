"""LdaModel and LdaMulticore: gensim's own classes, with our training and inference."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from gensim import interfaces, models
from gensim.models.callbacks import Callback
from numpy.typing import NDArray

from lda_fast.compat._shared import draw_seed, fit_variational, infer, model_for, positive
from lda_fast.compat.gensim.bags import Bag, batches_of, documents_of, lone_pairs, rows_of
from lda_fast.corpus.matrix import tokens_from_rows
from lda_fast.estimator import LDA

CELLS_PER_BATCH, LEAST_PROBABILITY = 1 << 16, 1e-8


class LdaModel(models.LdaModel):
    """gensim's LdaModel, with its arguments and methods, trained by lda_fast.

    The arguments that tune gensim's own optimiser have no effect.
    """

    eta: NDArray[Any]
    _has_topics = False

    def update(
        self,
        corpus: Iterable[Bag],
        chunksize: int | None = None,
        decay: float | None = None,
        offset: float | None = None,
        passes: int | None = None,
        update_every: int | None = None,
        eval_every: int | None = None,
        iterations: int | None = None,
        gamma_threshold: float | None = None,
        chunks_as_numpy: bool = False,
    ) -> None:
        """Train on the corpus. If the model has been trained, add it, as `LDA.partial_fit` does."""
        if self.distributed:
            raise ValueError("distributed=True is not supported; lda_fast uses every local core")
        passes = self.passes if passes is None else passes
        if passes == 0 or len(documents := documents_of(corpus, self.num_terms)) == 0:
            return
        seed, after_pass = draw_seed(self.random_state), self._after_pass()
        if self.state.numdocs or self._has_topics:
            model = self._from_state(random_state=seed).partial_fit(documents)
            self._adopt(model)
            if after_pass:
                after_pass(0, model)
        elif documents.n_tokens:
            learned = "optimize_beta" if self.optimize_eta else "fixed"
            model = fit_variational(
                documents,
                self.num_topics,
                passes,
                after_pass and (lambda number, step: after_pass(number, step.model())),
                priors="optimize" if self.optimize_alpha else learned,
                random_state=seed,
                # A beta for each word is kept even while alpha is learned.
                **self._settings(by_word=self.optimize_alpha and not self.optimize_eta),
            )
            self._adopt(model)
        self.num_updates += len(documents)
        self.state.numdocs += len(documents)

    def inference(
        self, chunk: Iterable[Bag], collect_sstats: bool = False
    ) -> tuple[NDArray[Any], NDArray[Any] | None]:
        """Each document's topic counts plus alpha; and on request the topics' word counts."""
        return self._inference(chunk, collect_sstats, 0)

    def _inference(
        self, chunk: Iterable[Bag], collect_sstats: bool, first: int
    ) -> tuple[NDArray[Any], NDArray[Any] | None]:
        if self.state is None:  # after `clear`
            return super().inference(chunk, collect_sstats)  # type: ignore[no-any-return]
        model = model_for(self, self.expElogbeta, self.alpha, self._from_state)
        if not collect_sstats and (lone := lone_pairs(chunk, self.num_terms)):
            total = np.add.reduce(lone[1], dtype=np.float64) + np.add.reduce(model.alpha_)
            return (total * model._inference.of_one(*lone)).astype(self.dtype), None
        pairs = tokens_from_rows(rows_of(chunk, self.num_terms, first), self.num_terms, True)
        gamma = infer(model, pairs, normalize=False)
        if not collect_sstats:
            return gamma.astype(self.dtype), None
        sstats = np.zeros((self.num_topics, self.num_terms), self.dtype)
        for d, own in enumerate(gamma):
            _, words, counts = pairs.pairs_of(d, d + 1)
            shares = own[:, None] * model.topic_word_[:, words]
            sstats[:, words] += shares * (counts / shares.sum(axis=0))
        return gamma.astype(self.dtype), sstats

    def sync_state(self, current_Elogbeta: Any = None) -> None:
        """As gensim's. Topics that were put into the state are from then on trained further."""
        super().sync_state(current_Elogbeta)
        self._has_topics = True

    def diff(self, other: Any, *arguments: Any, **options: Any) -> Any:
        """As gensim's, and `other` may be a model of gensim's own."""
        plain = object.__new__(models.LdaModel)
        vars(plain).update(vars(self))
        return plain.diff(other, *arguments, **options)

    def _apply(self, corpus: Iterable[Bag], chunksize: int | None = None, **settings: Any) -> Any:
        return Inferred(self, corpus, chunksize, **settings)

    def _n_jobs(self) -> int | None:
        return None

    def _settings(self, by_word: bool = False) -> dict[str, Any]:
        even = not by_word and np.ptp(self.eta) == 0
        beta = float(self.eta.flat[0]) if even else self.eta
        return {"alpha": positive(self.alpha), "beta": positive(beta), "n_jobs": self._n_jobs()}

    def _from_state(self, **settings: Any) -> LDA:
        # EnsembleLda subtracts eta from its topics, which can leave counts below zero.
        return LDA.from_counts(np.maximum(self.state.sstats, 0), **self._settings(), **settings)

    def _adopt(self, model: LDA) -> None:
        if self.optimize_alpha:
            self.alpha = model.alpha_.astype(self.dtype)
        if self.optimize_eta:
            self.eta = self.state.eta = np.full(self.eta.shape, model.beta_, self.dtype)
        self.state.sstats = model.topic_word_counts_.astype(self.dtype)
        self.sync_state()

    def _after_pass(self) -> Callable[[int, LDA], None] | None:
        if not self.callbacks:
            return None
        callback = Callback(self.callbacks)
        callback.set_model(self)
        self.metrics: defaultdict[str, list[Any]] = defaultdict(list)

        def after_pass(number: int, model: LDA) -> None:
            self._adopt(model)
            for name, value in callback.on_epoch_end(number).items():
                self.metrics[name].append(value)

        return after_pass


class Inferred(interfaces.TransformedCorpus):
    """What `model[corpus]` gives. It infers many documents at a time."""

    def __iter__(self) -> Iterator[Any]:
        model = self.obj
        if model.per_word_topics:
            yield from super().__iter__()
            return
        n_bags = max(CELLS_PER_BATCH // model.num_topics, 1)
        for first, bags in batches_of(self.corpus, n_bags):
            for gamma in model._inference(bags, False, first)[0]:
                row = gamma / sum(gamma)  # which rounds as gensim's does
                topics = (row >= max(model.minimum_probability, LEAST_PROBABILITY)).nonzero()[0]
                yield list(zip(topics.tolist(), row[topics], strict=True))


class LdaMulticore(LdaModel, models.LdaMulticore):
    """gensim's LdaMulticore, with a thread for each of its processes. The result is LdaModel's."""

    def update(self, corpus: Iterable[Bag], chunks_as_numpy: bool = False) -> None:  # type: ignore[override]
        super().update(corpus)

    def _n_jobs(self) -> int:
        return int(self.workers) + 1
