"""Run lda_fast. Each stop is a fit of its own, and its time is the whole public call."""

import time
from collections.abc import Iterator

from bench.jobs import Fit, Job
from lda_fast import LDA

# What the peers' plain sweeps do.
PLAIN = {"init": "random", "average": False}


def run_lda_fast(job: Job, **settings) -> Iterator[Fit]:
    for stop in job.stops:
        start = time.perf_counter()
        model = LDA(
            job.n_topics,
            n_iter=stop,
            alpha=job.alpha,
            beta=job.beta,
            priors="optimize" if job.learn_priors else "fixed",
            n_jobs=job.n_threads,
            random_state=job.seed,
            progress=False,
            **settings,
        ).fit(job.counts)
        yield Fit(model.n_iter_, time.perf_counter() - start, model.topic_word_, model.alpha_)
