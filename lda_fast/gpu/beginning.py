"""The first topics. A warm start runs on the CPU, so for a large corpus it takes only a sample."""

from dataclasses import replace

import numpy as np

from lda_fast._base.threads import Workers
from lda_fast.corpus import Corpus
from lda_fast.engines import Job, Start
from lda_fast.engines.protocol import restored
from lda_fast.engines.sample_start import counts_by_sample, sample_of
from lda_fast.engines.warm_start import exploring, fresh_topics
from lda_fast.gpu.sampler import Sampler
from lda_fast.gpu.tables import DeviceTable

SAMPLE, DOCS_PER_TOPIC = 2_000_000, 20  # tokens, or more to have that many documents
COST_PER_TOKEN, MOST_COST = 1500, 2e10  # nanoseconds of a core, for each token of the sample
SPREADING_SWEEPS = 12
SHARPNESS = 1000  # counts and prior this much larger give a draw that is close to their mean


def begin(sampler: Sampler, job: Job, corpus: Corpus, workers: Workers, start: Start) -> None:
    if start.state is not None:
        sampler.place(restored(start.state, "topics", np.empty(corpus.n_tokens, np.uint16)))
        return
    share = min(max(SAMPLE / corpus.n_tokens, DOCS_PER_TOPIC * job.n_topics / len(corpus)), 1)
    nanoseconds = min(
        COST_PER_TOKEN * max(job.n_topics / 100, 1) * share * corpus.n_tokens, MOST_COST
    )
    if share == 1 or not job.warm:
        sampler.place(fresh_topics(job, corpus, workers, start, nanoseconds))
        return
    sample = sample_of(corpus.tokens, share)
    counts = counts_by_sample(job, sample, corpus.n_tokens, workers, nanoseconds)
    sampler.place(None)
    if counts is None:
        return
    priors = exploring(job, corpus.n_tokens, corpus.n_words)
    scale = min(SHARPNESS, 2**30 / float(counts.max()))
    sampler.follow(replace(priors, beta=scale * priors.beta))
    sampler.draw_topics(DeviceTable.of((scale * counts).astype(np.int32)), 0)
    for sweep in range(-SPREADING_SWEEPS, 0):
        sampler.sample_documents(sweep)
    sampler.count_words()
