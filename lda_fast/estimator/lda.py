"""LDA, and the ways to train it."""

import dataclasses
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from lda_fast._base.errors import check_integer
from lda_fast._base.files import PathLike
from lda_fast.corpus import Corpus, Documents, Stream, Training
from lda_fast.engines import Start, Starter
from lda_fast.estimator.fitted import documents_of
from lda_fast.estimator.scores import Scores
from lda_fast.estimator.storage import Storage
from lda_fast.estimator.tables import Tables
from lda_fast.model import Model, Settings
from lda_fast.training import (
    Observer,
    Run,
    add_documents,
    check_fit,
    checkpoints,
    progress_bar,
    start_from,
    train,
)

DEFAULT_CHECKPOINT_EVERY = 50
LEAST_DOCS_FOR_PRIORS = 500


@dataclasses.dataclass(frozen=True)
class Step:
    """What a callback is given after each iteration.

    Attributes
    ----------
    iteration, n_iter : int
        The iterations done, and planned.
    log_likelihood : float or None
        The latest entry of the history; None before the first.
    model : callable
        `step.model()` returns the fit so far as an `LDA`. Call it before the callback returns.
    """

    iteration: int
    n_iter: int
    log_likelihood: float | None
    model: Callable[[], "LDA"]


type Callback = Callable[[Step], object]


class LDA(Storage, Scores, Tables):
    """Latent Dirichlet allocation.

    Parameters
    ----------
    n_topics : int
        From 1 to 65,535.
    method : "gibbs", "partial_gibbs", "polya_urn", "cvb0", "sdm", "scvb0", "vb" or "svb"
        Or one of their settings, such as `Gibbs`, `PolyaUrn` or `SDM`. The first three are the
        samplers. The default, "gibbs", finds the best topics soonest. Use "cvb0" for weights such
        as TF-IDF, and "sdm" for a `Stream`.
    n_iter : int, optional
        Passes over the corpus. By default the method chooses by the corpus and `n_topics`, and
        "cvb0" and "vb" stop once they have converged.
    alpha : float or array of shape (n_topics,), optional
        The prior weight of each topic in a document; never their sum. The default is
        min(0.1, 10 / n_topics).
    beta : float, or array of shape (n_words,) or (n_topics, n_words)
        The prior weight of each word in a topic.
    priors : str
        "optimize" learns one beta, and an alpha for each topic. "optimize_symmetric" learns one of
        each, "optimize_asymmetric" a beta for each word too, and "optimize_beta" only one beta.
        "SS", "AS", "SA" and "AA" draw alpha and beta, each symmetric or asymmetric, from their
        posterior. "fixed" keeps both.
        `alpha` and `beta` are the starting values, but where one beta would be learned, an array
        is kept as given.
    seed_words : dict, optional
        Such as {"sport": ["goal", "match"]}. It names the first topics, and steers them.
    init : "auto", "random" or array of int
        "auto" starts from a short run of SDM where that helps, which `n_iter` does not count.
        An array gives every token's first topic: flat, or one array per document.
    average : bool
        Samplers: average the estimates over the last half of the passes, or take the last pass's.
    exact : bool
        Gibbs and CVB0: update one token after another, as in the textbook, on one thread.
        "partial_gibbs" is exact anyway, and "polya_urn" refuses it.
    n_jobs : int, optional
        Threads; by default one for each core. The result does not depend on it.
    client : dask.distributed.Client, optional
        Run a sampler and `transform` on its workers, with the same result. `n_jobs` is then for
        each worker, and by default its own number of threads. The client is not saved or copied.
    device : "cpu" or "cuda"
        "cuda" fits on an NVIDIA GPU, by "partial_gibbs", and runs large batches of `transform`
        there. A fitted model that is loaded or copied has "cpu".
    random_state : int, optional
        If None, a seed is drawn and recorded in `seed_`.
    progress : bool, optional
        Show a progress bar. By default only on a terminal or in a notebook.

    Examples
    --------
    >>> texts = ["apples and pears", "pears and plums", "cats and dogs", "dogs and mice"] * 25
    >>> model = LDA(2, priors="fixed", random_state=0).fit(texts)
    >>> sorted(model.top_words(1))
    [['dogs'], ['pears']]
    >>> model.transform(["plums and apples"]).shape
    (1, 2)
    """

    def fit(
        self,
        data: Documents,
        *,
        callback: Callback | None = None,
        checkpoint: PathLike | None = None,
        checkpoint_every: int = DEFAULT_CHECKPOINT_EVERY,
    ) -> Self:
        """Learn the topics. If this fails or is interrupted, the model stays as it was.

        Parameters
        ----------
        data : Corpus, Stream, raw strings, lists of tokens, or counts of shape (n_docs, n_words)
            A method that takes a `Stream` also makes one of any source that can be iterated
            again and again but not indexed. With a `client`, it can also be a `ClusterCorpus`,
            a Dask collection, or a list of `Path` objects.
        callback : callable, optional
            Called with a `Step` after each pass. It can return True to stop early.
        checkpoint : str or path, optional
            A model file to rewrite every `checkpoint_every` passes. See `resume`.
        """
        settings = self._settings()
        observers = self._observers(callback, checkpoint, checkpoint_every)
        return self._fit(self._to_fit(data, settings), settings, observers)

    def partial_fit(self, data: Documents) -> Self:
        """Add documents to the model, whichever method trained it. If it is not fitted, `fit` it.

        The topics keep their numbers, and the priors stay as they are. New words go to the end of
        `vocabulary_`, and the documents to the end of `doc_topic_`. A model from `fit` forgets
        nothing. One that this method started gives later documents more weight, since it knew
        little when it saw the first, and learns priors only from a first 500 documents or more.
        """
        if self._fitted is None:
            settings = self._settings()
            corpus = self._to_fit(data, settings)
            # The priors will stay, so they must not be learned from next to nothing.
            if len(corpus) < LEAST_DOCS_FOR_PRIORS:
                settings = dataclasses.replace(settings, priors="fixed")
            model = self._fit(corpus, settings, [])._model
            seen = corpus.total_weight * model.settings.weight_scale
            return self._hold(dataclasses.replace(model, tokens_seen=seen), corpus)
        if self._client_holding(data):
            raise ValueError("partial_fit runs on one machine; give it documents that are here")
        added = self._split(data, streams=True)
        raw_text = added is not data and added.tokenizer is not None
        return self._hold(add_documents(self._fitted, added, raw_text, self._n_threads))

    def resume(
        self,
        data: Documents,
        *,
        n_iter: int | None = None,
        device: str | None = None,
        callback: Callback | None = None,
        checkpoint: PathLike | None = None,
        checkpoint_every: int = DEFAULT_CHECKPOINT_EVERY,
    ) -> Self:
        """Go on training on the same documents, with the same settings, as if never stopped.

        `n_iter` is the new total number of passes; by default, the one first asked for. A fit that
        ran on a GPU goes on there, unless `device` is "cpu". The other arguments are those of
        `fit`. Only a checkpoint holds the whole state of CVB0, or of a fit to a `ClusterCorpus`,
        so such a fit that has finished first repeats its passes.
        """
        model = self._model
        settings = model.settings
        if model.fingerprint is None:
            raise ValueError(
                "a model cannot be resumed after partial_fit has added documents, or from_counts"
            )
        if n_iter is not None:
            n_iter = check_integer("n_iter, the total,", n_iter, model.iteration)
            settings = dataclasses.replace(settings, n_iter=n_iter, until_converged=False)
        if device is None:
            device = settings.device if self.device == "cpu" else self.device
        settings = dataclasses.replace(settings, device=device)
        self._on_gpu(device)
        observers = self._observers(callback, checkpoint, checkpoint_every)
        source, corpus = self._to_resume(data)
        if corpus.fingerprint != model.fingerprint:
            how = "" if isinstance(corpus, Corpus | Stream) else " and in the same partitions"
            raise ValueError(
                f"resume needs the documents that the model was trained on, in order{how}"
            )
        self._hold(self._train(corpus, settings, model, observers), source)
        self.n_iter = None if settings.until_converged else settings.n_iter
        self.device = device
        return self

    def fit_transform(self, data: Documents, **options: Any) -> NDArray[np.float64]:
        """`fit`, and return a copy of `doc_topic_`; if it has none, the documents' `transform`."""
        corpus = self._to_fit(data, self._settings())
        model = self.fit(corpus, **options)._model
        return model.doc_topics.copy() if model.doc_topic else self.transform(corpus)

    def _observers(
        self, callback: Callback | None, checkpoint: PathLike | None, every: int
    ) -> list[Observer]:
        def call_back(run: Run) -> bool:
            latest = run.history[-1]["log_likelihood"] if run.history else None
            step = Step(
                run.iteration, run.settings.n_iter, latest, lambda: self._holding(run.capture())
            )
            answer = callback(step) if callback else None
            return isinstance(answer, bool | np.bool_) and bool(answer)

        if callback is not None and not callable(callback):
            raise ValueError(f"callback must be a function, not {callback!r:.40}")
        return [call_back] if checkpoint is None else [checkpoints(checkpoint, every), call_back]

    def _to_fit(self, data: Documents, settings: Settings) -> Training:
        if client := self._client_holding(data):
            from lda_fast.cluster import ClusterCorpus

            return data if isinstance(data, ClusterCorpus) else ClusterCorpus(data, client)
        return documents_of(data, None, settings.method.streams)

    def _to_resume(self, data: Documents) -> tuple[Training, Training]:
        """As they were split, and as the engine takes them."""
        model, client = self._model, self._client_holding(data)
        source = (
            self._read_on(client, data, True) if client else self._split(data, not model.doc_topic)
        )
        ways = ("in memory", "on a ClusterCorpus", "on a stream")
        then = ways[0 if model.doc_topic else 1 if model.settings.method.samples else 2]
        now = ways[0 if isinstance(source, Corpus) else 1 if client else 2]
        if now != then:
            raise ValueError(
                f"the model was trained {then}, not {now}, and must be resumed in the same way"
            )
        if not isinstance(source, Corpus | Stream):
            return source, source
        aligned = source.aligned(model.numbering, quiet=True)
        return source, aligned.scaled(model.settings.weight_scale)

    def _fit(self, corpus: Training, settings: Settings, observers: list[Observer]) -> Self:
        check_fit(settings, corpus)
        start, scaled = start_from(self.init, corpus, settings.n_topics), corpus
        # Weights far below 1 never look like repeats, and priors learned from them leave one topic.
        if self.priors != "fixed" and corpus.total_weight < corpus.n_tokens:
            assert isinstance(corpus, Corpus | Stream)
            scale = corpus.n_tokens / corpus.total_weight
            settings = dataclasses.replace(settings, weight_scale=scale)
            scaled = corpus.scaled(settings.weight_scale)
        return self._hold(self._train(scaled, settings, start, observers), corpus)

    def _train(
        self, corpus: Training, settings: Settings, start: Start | Model, observers: list[Observer]
    ) -> Model:
        done = start.iteration if isinstance(start, Model) else 0
        with (
            self._starter(corpus, settings) as starter,
            progress_bar(self.progress, done, settings.n_iter) as bar,
        ):
            return train(corpus, settings, starter, start, self._n_threads, [bar, *observers])

    def _starter(self, corpus: Training, settings: Settings) -> AbstractContextManager[Starter]:
        if settings.device == "cuda":
            from lda_fast.gpu import starting_on_gpu

            return starting_on_gpu()
        if (client := self._client_holding(corpus) or self.client) is None:
            return nullcontext(settings.method.start)
        from lda_fast.cluster import starting_on

        return starting_on(client, settings.method, self.n_jobs)
