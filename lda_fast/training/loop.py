"""The loop that trains every method: it owns the prior schedule, averaging and the history."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import scipy

from lda_fast._base.errors import warn
from lda_fast._base.isa import padded
from lda_fast._base.threads import Workers
from lda_fast.corpus import Corpus, Training
from lda_fast.engines import FIRST_TOPICS, Counts, Job, Snapshot, Start, Starter
from lda_fast.evaluation import log_joint
from lda_fast.model import Model, Settings
from lda_fast.priors import CountSummary, Priors
from lda_fast.training.average import add_counts, iterations_to_average
from lda_fast.training.start import first_priors, seed_prior

# The least beta starts at HOT_BETA, or at HOT_SHARE of the mean count in a cell if that is less.
HOT_BETA, HOT_SHARE, COOLING = 0.2, 0.35, 0.95
PRIOR_STREAM = 1 << 31  # sets the priors' random numbers apart from a method's own
SETTLED_PRIORS = 0.02  # the relative change in an update, below which a fit may count as converged


def _must_repeat(model: Model) -> bool:
    return set(model.state) == {FIRST_TOPICS}


class Run:
    """A fit in progress."""

    def __init__(
        self,
        corpus: Training,
        settings: Settings,
        starter: Starter,
        workers: Workers,
        start: Start | Model,
    ) -> None:
        self.settings = settings
        self.iteration = 0
        self.history: list[dict[str, float]] = []
        self._corpus = corpus
        self._origin = start if isinstance(start, Model) else corpus
        seeds = seed_prior(settings, corpus, self._origin.vocabulary)
        self.priors = first_priors(settings, corpus.n_words).plus(seeds)
        self._learner = settings.learner
        self._averaged: list[int] = []
        self._total: Counts | None = None
        job = Job(
            corpus,
            self.priors,
            settings.seed,
            settings.exact,
            settings.warm,
            seeds,
            settings.until_converged,
        )
        if isinstance(start, Model):
            first = Start(state=start.state, word_topic=start.word_topic)
        else:
            first = start
        self._engine = starter(job, workers, first)
        self._schedule = schedule = self._engine.schedule
        if self._learner and self._learner.draws:  # every draw goes into the history
            self._schedule = replace(schedule, passes_per_record=schedule.prior_interval)
        if isinstance(start, Start) and settings.until_converged:
            self.settings = settings = replace(settings, n_iter=self._schedule.default_passes)
        averages = settings.average and self._schedule.averages
        self._to_average = iterations_to_average(settings.n_iter) if averages else range(0)
        if isinstance(start, Model) and _must_repeat(start):
            while self.iteration < min(start.iteration, self.settings.n_iter):
                self.make_pass()
        elif isinstance(start, Model):
            self._continue_from(start)

    def _continue_from(self, model: Model) -> None:
        self.priors, self.iteration = model.priors, model.iteration
        self.history = [
            record
            for record in model.history
            if record["iteration"] % self._schedule.passes_per_record == 0
            or record["iteration"] == self.settings.n_iter
        ]
        # An average that ended before a longer run's late iterations would only drag it back.
        if model.averaged and self._to_average and model.averaged[-1] >= self._to_average[0]:
            self._averaged = list(model.averaged)
            doc_topic = model.doc_topic[0] if model.doc_topic else None
            word_topic = scipy.sparse.csr_array(model.word_topic)
            dense = isinstance(doc_topic, np.ndarray)
            self._total = add_counts(
                None, Counts(doc_topic, word_topic.toarray() if dense else word_topic)
            )

    def make_pass(self) -> None:
        schedule, summary = self._schedule, None
        done = self.iteration * schedule.steps_per_pass
        for number in range(done + 1, done + schedule.steps_per_pass + 1):
            converged, summary = self._engine.step(number, self._heated(number)), None
            due = number >= schedule.first_prior_update and number % schedule.prior_interval == 0
            if self._learner and due:
                summary = self._summarize()
                rng = np.random.default_rng([self.settings.seed, PRIOR_STREAM, number])
                before, self.priors = self.priors, self._learner.update(self.priors, summary, rng)
                converged &= self.priors.distance(before) < SETTLED_PRIORS
            elif self._learner:
                converged = False
        self.iteration += 1
        if self.settings.until_converged and converged:
            self.settings = replace(self.settings, n_iter=self.iteration)
        last = self.iteration == self.settings.n_iter
        if last or self.iteration % schedule.passes_per_record == 0:
            self._record(summary or self._summarize())
        if self.iteration in self._to_average:
            self._total = add_counts(self._total, self._engine.counts(self.priors))
            self._averaged.append(self.iteration)

    def _summarize(self) -> CountSummary:
        summary = self._engine.summarize(self.priors)
        if self.priors.flat:
            return summary
        return summary.for_shaped(self.priors, self._engine.word_counts())

    def _heated(self, number: int) -> Priors:
        """A high beta lets words change topic easily, and the topics then split as it falls."""
        if not (self._learner and self._learner.words and self._schedule.anneals):
            return self.priors
        corpus = self._corpus
        mean_count = corpus.total_weight / (corpus.n_words * self.settings.n_topics)
        least = min(HOT_BETA, HOT_SHARE * mean_count) * COOLING**number
        least, beta = float(np.float32(least)), self.priors.beta
        if least <= np.mean(beta):
            return self.priors
        return replace(self.priors, beta=least + (beta - float(np.mean(beta))))

    def _record(self, summary: CountSummary) -> None:
        log_likelihood, total = log_joint(summary, self.priors), self._corpus.total_weight
        record = {
            "iteration": self.iteration,
            "log_likelihood": log_likelihood,
            "log_likelihood_per_token": log_likelihood / total,
            "alpha_sum": float(self.priors.alpha.sum()) / self.settings.weight_scale,
            "beta": float(np.mean(self.priors.beta)) / self.settings.weight_scale,
        }
        for name in ("alpha_evenness", "beta_evenness"):
            if evenness := getattr(self.priors, name):
                record[name] = evenness
        if (loo := self._engine.loo_log_likelihood()) is not None:
            record["loo_perplexity"] = math.exp(-loo / total)
        self.history.append(record)

    def capture(self) -> Model:
        """The model so far. The run can go on without changing it."""
        counts = add_counts(None, (self._total or self._engine.counts(self.priors)).fetched())
        return self._model(counts, self._engine.snapshot())

    def finish(self) -> Model:
        """End the run, and free the engine before the result takes up memory."""
        summary = self._summarize()
        if not self.history or self.history[-1]["iteration"] < self.iteration:
            self._record(summary)
        schedule = self._schedule
        if (
            self._learner
            and self.iteration * schedule.steps_per_pass >= schedule.first_prior_update
        ):
            for name in self._learner.undetermined(self.priors, summary):
                warn(
                    f"These documents do not determine the size of {name}, so it was only kept "
                    f"within bounds. To choose it yourself, set {name} and priors='fixed'."
                )
        if self._total:
            return self._model(self._total, self._engine.close())
        counts, state = self._engine.counts(self.priors), self._engine.close()
        return self._model(add_counts(None, counts), state)

    def _model(self, counts: Counts, state: Snapshot) -> Model:
        sampled = self.settings.method.samples  # and so most of the counts are zero
        docs, words = counts.fetched()
        word_topic = scipy.sparse.csr_array(words) if sampled else words
        doc_topic = () if docs is None else (docs,)
        for table in (*doc_topic, word_topic):
            if not isinstance(table, np.ndarray):
                table.sort_indices()
        corpus = self._corpus
        return Model(
            settings=self.settings,
            priors=self.priors,
            doc_topic=doc_topic,
            word_topic=word_topic,
            averaged=tuple(self._averaged),
            iteration=self.iteration,
            history=tuple(self.history),
            state=state,
            doc_starts=corpus.tokens.doc_starts if sampled and isinstance(corpus, Corpus) else None,
            fingerprint=corpus.fingerprint,
            vocabulary=self._origin.vocabulary,
            tokenizer=self._origin.tokenizer,
        )


# Called after each iteration. Returning True stops the run.
type Observer = Callable[[Run], bool | None]


def train(
    corpus: Training,
    settings: Settings,
    starter: Starter,
    start: Start | Model,
    n_threads: int,
    observers: Sequence[Observer],
) -> Model:
    if isinstance(start, Model) and _must_repeat(start) and start.iteration == settings.n_iter:
        return replace(start, settings=settings)
    with Workers(n_threads, corpus.n_tokens * padded(settings.n_topics)) as workers:
        run = Run(corpus, settings, starter, workers, start)
        stops: list[bool | None] = []
        while run.iteration < run.settings.n_iter and not any(stops):
            run.make_pass()
            stops = [observe(run) for observe in observers]
        return run.finish()
