"""From the arguments of `LDA` to the settings of a fit, and back."""

import copy
import inspect
import reprlib
import secrets
from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from lda_fast._base.errors import check_choice, check_integer
from lda_fast._base.threads import count_threads
from lda_fast.engines import METHODS, Method
from lda_fast.estimator.fitted import Fitted
from lda_fast.model import Model, Settings
from lda_fast.model.record import MOST_TOPICS
from lda_fast.priors import Priors

if TYPE_CHECKING:
    from distributed import Client


def default_method(device: object) -> str:
    return "partial_gibbs" if device == "cuda" else "gibbs"


class Arguments(Fitted):
    def __init__(
        self,
        n_topics: int,
        *,
        method: str | Method | None = None,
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
        device: str = "cpu",
        random_state: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.n_topics = n_topics
        self.method = default_method(device) if method is None else method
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
        self.device = device
        self.random_state = random_state
        self.progress = progress
        self._fitted = None
        self._settings()  # a bad argument should fail before any data is read

    def __repr__(self) -> str:
        arguments = [repr(self.n_topics)]
        for name, parameter in list(inspect.signature(Arguments).parameters.items())[1:]:
            value = reprlib.repr(getattr(self, name))
            default = default_method(self.device) if name == "method" else parameter.default
            if value != reprlib.repr(default):
                arguments.append(f"{name}={value}")
        return f"{type(self).__name__}({', '.join(arguments)})"

    @classmethod
    def _holding(cls, model: Model) -> Self:
        settings, alpha = model.settings, model.settings.start.alpha
        plain = settings.method == type(settings.method)()
        estimator = cls(
            settings.n_topics,
            method=settings.method.name if plain else settings.method,
            n_iter=None if settings.until_converged else settings.n_iter,
            alpha=float(alpha[0]) if np.ptp(alpha) == 0 else alpha.copy(),
            beta=copy.copy(settings.start.as_given()),
            priors=settings.priors,
            seed_words=copy.deepcopy(settings.seed_words),
            init="auto" if settings.warm else "random",
            average=settings.average,
            exact=settings.exact,
            device="cpu",  # wherever it was fitted, it works on any machine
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
        settings = Settings(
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
            device=self.device,
        )
        self._on_gpu(self.device)
        return settings
