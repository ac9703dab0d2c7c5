"""LDA: its arguments, the ways to train it, and saving it."""

import copy
import dataclasses
import inspect
import io
import reprlib
import secrets
from collections.abc import Callable, Collection, Mapping
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lda_fast._base.errors import check_choice, check_integer
from lda_fast._base.files import PathLike, replacing
from lda_fast._base.threads import count_threads
from lda_fast.corpus import Corpus, Documents, Stream, Training
from lda_fast.corpus.matrix import Vocabulary, check_vocabulary
from lda_fast.corpus.text import SplitFunction, Tokenizer
from lda_fast.engines import METHODS, Method, Start, Starter
from lda_fast.estimator.fitted import documents_of
from lda_fast.estimator.scores import Scores
from lda_fast.estimator.tables import Tables
from lda_fast.model import Model, Settings, load_model, save_model
from lda_fast.model.record import MOST_TOPICS
from lda_fast.priors import Priors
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

if TYPE_CHECKING:
    from distributed import Client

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


Callback = Callable[[Step], object]


class LDA(Scores, Tables):
    """Latent Dirichlet allocation.

    Parameters
    ----------
    n_topics : int
        From 1 to 65,535.
    method : "gibbs", "partial_gibbs", "polya_urn", "cvb0", "sdm", "scvb0", "vb" or "svb"
        Or one of their settings, such as `Gibbs`, `PolyaUrn` or `SDM`. The first three are the
        samplers. The default finds the best topics soonest. Use "cvb0" for weights such as TF-IDF,
        and "sdm" for a `Stream`.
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

    def __init__(
        self,
        n_topics: int,
        *,
        method: str | Method = "gibbs",
        n_iter: int | None = None,
        alpha: ArrayLike | None = None,
        beta: ArrayLike = 0.01,
        priors: str = "optimize",
        seed_words: Mapping[str, Collection[str]] | None = None,
        init: str | ArrayLike = "auto",
        average: bool = True,
        exact: bool = False,
        n_jobs: int | None = None,
        client: "Client | None" = None,
        random_state: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.n_topics = n_topics
        self.method = method
        self.n_iter = n_iter
        self.alpha = alpha
        self.beta = beta
        self.priors = priors
        self.seed_words = seed_words
        self.init = init
        self.average = average
        self.exact = exact
        self.n_jobs = n_jobs
        self.client = client
        self.random_state = random_state
        self.progress = progress
        self._fitted = None
        self._settings()  # a bad argument should fail before any data is read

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
        callback: Callback | None = None,
        checkpoint: PathLike | None = None,
        checkpoint_every: int = DEFAULT_CHECKPOINT_EVERY,
    ) -> Self:
        """Go on training on the same documents, with the same settings, as if never stopped.

        `n_iter` is the new total number of passes; by default, the one first asked for. The
        other arguments are those of `fit`. Only a checkpoint holds the whole state of CVB0, or of
        a fit to a `ClusterCorpus`, so such a fit that has finished first repeats its passes.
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
        observers = self._observers(callback, checkpoint, checkpoint_every)
        source, corpus = self._to_resume(data)
        if corpus.fingerprint != model.fingerprint:
            how = "" if isinstance(corpus, Corpus | Stream) else " and in the same partitions"
            raise ValueError(
                f"resume needs the documents that the model was trained on, in order{how}"
            )
        self._hold(self._train(corpus, settings, model, observers), source)
        self.n_iter = None if settings.until_converged else settings.n_iter
        return self

    def fit_transform(self, data: Documents, **options: Any) -> NDArray[np.float64]:
        """`fit`, and return a copy of `doc_topic_`; if it has none, the documents' `transform`."""
        corpus = self._to_fit(data, self._settings())
        model = self.fit(corpus, **options)._model
        return model.doc_topics.copy() if model.doc_topic else self.transform(corpus)

    @classmethod
    def from_counts(
        cls,
        topic_word_counts: ArrayLike,
        *,
        vocabulary: Vocabulary | None = None,
        tokens_seen: float | None = None,
        **settings: Any,
    ) -> Self:
        """A fitted model of these counts, of shape (n_topics, n_words), such as another tool's.

        `settings` are those of `LDA`: give `alpha` and `beta`, which are kept. With `tokens_seen`,
        `partial_fit` goes on as in a model that it started, and had given that many tokens.
        """
        counts = np.asarray(topic_word_counts, np.float32)
        if not (counts.ndim == 2 and counts.size and 0 <= counts.min() <= counts.max() < 2**63):
            raise ValueError("topic_word_counts must be topics by words, finite and not negative")
        settings.setdefault("priors", "fixed")
        estimator = cls(len(counts), **settings)
        words = None if vocabulary is None else check_vocabulary(vocabulary)
        model = Model.of_counts(estimator._settings(), counts.T.copy(), words, tokens_seen)
        return estimator._hold(model)

    def save(self, path: PathLike) -> None:
        """Write the model file. An existing file is replaced only once the new one is whole."""
        model = self._model
        with replacing(path) as file:
            save_model(model, file)

    @classmethod
    def load(cls, path: PathLike, *, tokenizer: SplitFunction | None = None) -> Self:
        """Read a model file or a checkpoint. Nothing in the file is ever run as code.

        So a model whose text your own function split needs that `tokenizer` again for raw text.
        """
        with Path(path).open("rb") as file:
            return cls._holding(_splitting_by(load_model(file, str(path)), tokenizer))

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds the model file's bytes, so that later versions can read it too."""
        state = {
            k: value for k, value in vars(self).items() if k not in ("_inference", "_training")
        } | {"client": None}
        if self._fitted:
            save_model(self._fitted, file := io.BytesIO())
            state["_fitted"] = file.getvalue()
            state["_function"] = self._fitted.tokenizer and self._fitted.tokenizer.function
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({"seed_words": None, "client": None} | state)  # which came later
        if state["_fitted"]:
            model = load_model(io.BytesIO(state["_fitted"]), "The pickled model")
            self._fitted = _splitting_by(model, vars(self).pop("_function", None))

    def __repr__(self) -> str:
        arguments = [repr(self.n_topics)]
        for name, parameter in list(inspect.signature(LDA).parameters.items())[1:]:
            value = reprlib.repr(getattr(self, name))
            if value != reprlib.repr(parameter.default):
                arguments.append(f"{name}={value}")
        return f"{type(self).__name__}({', '.join(arguments)})"

    @classmethod
    def _holding(cls, model: Model) -> Self:
        settings, alpha = model.settings, model.settings.start.alpha
        default_method = settings.method == type(settings.method)()
        estimator = cls(
            settings.n_topics,
            method=settings.method.name if default_method else settings.method,
            n_iter=None if settings.until_converged else settings.n_iter,
            alpha=float(alpha[0]) if np.ptp(alpha) == 0 else alpha.copy(),
            beta=copy.copy(settings.start.as_given()),
            priors=settings.priors,
            seed_words=copy.deepcopy(settings.seed_words),
            init="auto" if settings.warm else "random",
            average=settings.average,
            exact=settings.exact,
            random_state=settings.seed,
        )
        estimator._fitted = model
        return estimator

    def _settings(self) -> Settings:
        n_topics = check_integer("n_topics", self.n_topics, 1, MOST_TOPICS)
        count_threads(self.n_jobs)
        check_choice("progress", self.progress, (None, True, False))
        if isinstance(self.init, str) or not isinstance(self.init, Collection):
            check_choice("init", self.init, ("auto", "random"))
        method: Any = self.method
        if not isinstance(method, tuple(METHODS.values())):
            check_choice("method", method, METHODS)
            method = METHODS[method]()
        if self.client is not None:
            from lda_fast.cluster import check_client, check_method

            check_client(self.client)
            check_method(method)
        seed_words: Any = self.seed_words
        alpha = min(0.1, 10 / n_topics) if self.alpha is None else self.alpha
        seed = secrets.randbits(32) if self.random_state is None else self.random_state
        return Settings(
            n_topics=n_topics,
            method=method,
            n_iter=0 if self.n_iter is None else self.n_iter,  # else the method will choose
            until_converged=self.n_iter is None,
            start=Priors.checked(alpha, self.beta, n_topics),
            priors=self.priors,
            warm=isinstance(self.init, str) and self.init == "auto",
            average=self.average,
            exact=self.exact,
            seed=seed,
            seed_words=seed_words,
        )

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
            self._starter(corpus, settings.method) as starter,
            progress_bar(self.progress, done, settings.n_iter) as bar,
        ):
            return train(corpus, settings, starter, start, self._n_threads, [bar, *observers])

    def _starter(self, corpus: Training, method: Method) -> AbstractContextManager[Starter]:
        if (client := self._client_holding(corpus) or self.client) is None:
            return nullcontext(method.start)
        from lda_fast.cluster import starting_on

        return starting_on(client, method, self.n_jobs)

    def _hold(self, model: Model, training: Training | None = None) -> Self:
        vars(self).pop("_inference", None)
        self._fitted, self._training = model, training if isinstance(training, Corpus) else None
        return self


def _splitting_by(model: Model, function: SplitFunction | None) -> Model:
    if function is None:
        return model
    tokenizer = (model.tokenizer or Tokenizer()).with_function(function)
    return dataclasses.replace(model, tokenizer=tokenizer)
