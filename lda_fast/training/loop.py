"""The loop that trains every method: it owns the prior schedule, averaging and the history."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import sparse

from lda_fast._base.errors import warn
from lda_fast._base.isa import padded
from lda_fast._base.threads import Workers
from lda_fast.corpus import Corpus
from lda_fast.engines import Counts, Job, Snapshot
from lda_fast.evaluation import log_joint
from lda_fast.model import Model, Settings
from lda_fast.priors import LEARNERS, CountSummary
from lda_fast.training.average import add_counts, iterations_to_average

# These go by the iteration's number alone, so that a run which is continued equals a longer one.
FIRST_PRIOR_UPDATE = 10
PRIOR_INTERVAL = 5
HISTORY_INTERVAL = 10


class Run:
    """A fit in progress."""

    def __init__(
        self, corpus: Corpus, settings: Settings, workers: Workers, start: Snapshot | Model
    ) -> None:
        self.settings = settings
        self.priors = settings.start
        self.iteration = 0
        self.history: list[dict[str, float]] = []
        self._corpus = corpus
        self._origin = start if isinstance(start, Model) else corpus
        self._learner = LEARNERS[settings.priors]
        self._to_average = iterations_to_average(settings.n_iter) if settings.average else range(0)
        self._averaged: list[int] = []
        self._total: Counts | None = None
        job = Job(corpus, settings.n_topics, settings.seed, settings.exact)
        state = start.state if isinstance(start, Model) else start
        self._engine = settings.method.start(job, workers, state)
        if isinstance(start, Model):
            self._continue_from(start)

    def _continue_from(self, model: Model) -> None:
        self.priors, self.iteration = model.priors, model.iteration
        self.history = [r for r in model.history if r["iteration"] % HISTORY_INTERVAL == 0]
        # An average that ended before a longer run's late iterations would only drag it back.
        if model.averaged and self._to_average and model.averaged[-1] >= self._to_average[0]:
            self._averaged = list(model.averaged)
            dense = isinstance(model.doc_topic, np.ndarray)
            word_topic = model.word_topic.toarray() if dense else model.word_topic
            self._total = add_counts(None, Counts(model.doc_topic, word_topic))

    def step(self) -> None:
        self.iteration += 1
        self._engine.step(self.iteration, self.priors)
        summary = None
        due = self.iteration >= FIRST_PRIOR_UPDATE and self.iteration % PRIOR_INTERVAL == 0
        if self._learner and due:
            summary = self._engine.summarize()
            self.priors = self._learner.update(self.priors, summary)
        if self.iteration % HISTORY_INTERVAL == 0:
            self._record(summary or self._engine.summarize())
        if self.iteration in self._to_average:
            self._total = add_counts(self._total, self._engine.counts())
            self._averaged.append(self.iteration)

    def _record(self, summary: CountSummary) -> None:
        log_likelihood = log_joint(summary, self.priors)
        self.history.append(
            {
                "iteration": self.iteration,
                "log_likelihood": log_likelihood,
                "log_likelihood_per_token": log_likelihood / self._corpus.n_tokens,
                "alpha_sum": float(self.priors.alpha.sum()),
                "beta": self.priors.beta,
            }
        )

    def capture(self) -> Model:
        """The model so far. The run can go on without changing it."""
        counts = add_counts(None, self._total or self._engine.counts())
        return self._model(counts, self._engine.snapshot())

    def finish(self) -> Model:
        """End the run, and free the engine before the result takes up memory."""
        summary = self._engine.summarize()
        if not self.history or self.history[-1]["iteration"] < self.iteration:
            self._record(summary)
        if self._learner and self.iteration >= FIRST_PRIOR_UPDATE:
            for name in self._learner.undetermined(self.priors, summary):
                warn(
                    f"These documents do not determine the size of {name}, so it was only kept "
                    f"within bounds. To choose it yourself, set {name} and priors='fixed'."
                )
        counts, state = self._total or self._engine.counts(), self._engine.close()
        return self._model(counts if self._total else add_counts(None, counts), state)

    def _model(self, counts: Counts, state: Snapshot) -> Model:
        word_topic = sparse.csr_array(counts.word_topic)
        for table in (counts.doc_topic, word_topic):
            if not isinstance(table, np.ndarray):
                table.sort_indices()
        return Model(
            settings=self.settings,
            priors=self.priors,
            doc_topic=counts.doc_topic,
            word_topic=word_topic,
            averaged=tuple(self._averaged),
            iteration=self.iteration,
            history=tuple(self.history),
            state=state,
            doc_starts=self._corpus.tokens.doc_starts,
            fingerprint=self._corpus.fingerprint,
            vocabulary=self._origin.vocabulary,
            tokenizer=self._origin.tokenizer,
        )


# Called after each iteration. Returning True stops the run.
Observer = Callable[[Run], bool | None]


def train(
    corpus: Corpus,
    settings: Settings,
    start: Snapshot | Model,
    n_threads: int,
    observers: Sequence[Observer],
) -> Model:
    """Run from a saved model, from an engine's snapshot, or at random if that is empty."""
    with Workers(n_threads, corpus.n_tokens * padded(settings.n_topics)) as workers:
        run = Run(corpus, settings, workers, start)
        stops: list[bool | None] = []
        while run.iteration < settings.n_iter and not any(stops):
            run.step()
            stops = [observe(run) for observe in observers]
        return run.finish()
