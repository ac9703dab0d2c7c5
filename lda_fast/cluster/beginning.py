"""The state from which the workers start, or start again."""

from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import scipy
from numpy.typing import NDArray

from lda_fast._base.arrays import places_among, starts_of, take_rows
from lda_fast._base.shelf import Shelf
from lda_fast._base.threads import SMALL_JOB, Workers
from lda_fast.cluster.client import submit, threads_here, wait_for_workers
from lda_fast.cluster.corpus import ClusterCorpus
from lda_fast.cluster.holdings import OnWorkers
from lda_fast.cluster.layout import in_order
from lda_fast.corpus import Corpus
from lda_fast.corpus.tokens import Tokens
from lda_fast.engines import FIRST_TOPICS, SHELVED, Job, Snapshot, Start
from lda_fast.engines.sample_start import counts_by_sample, sample_of
from lda_fast.engines.sampling import Costs, first_topics

SAMPLE = 40_000_000  # tokens that one worker takes for a warm or seeded start
BYTES_PER_SAMPLED = 20
WARM_TOPICS = 1000  # with more, a warm start costs too much and is left out


@dataclass(frozen=True)
class Beginning:
    """From saved arrays; else from topics drawn by a sample's counts; else from random ones."""

    arrays: dict[str, Shelf] = field(default_factory=dict)  # a snapshot, in the sampler's order
    counts: "scipy.sparse.csr_array[np.float32] | None" = None

    @property
    def has_topics(self) -> bool:
        return bool(self.arrays) or self.counts is not None


def in_memory(
    job: Job, corpus: Corpus, workers: Workers, start: Start, costs: Costs, by_length: bool
) -> Beginning:
    """That of a local fit, made here."""
    topics = first_topics(job, corpus, workers, start, costs)
    saved = {k: np.ravel(v) for k, v in (start.state or {}).items() if k.endswith("_lists")}
    if topics is not None:
        saved["topics"] = to_sampler_order(topics, corpus.tokens.doc_starts, by_length)
    return Beginning({name: Shelf([array]) for name, array in saved.items()})


def on_workers(
    job: Job, corpus: ClusterCorpus, start: Start, costs: Costs, by_length: bool, n_jobs: int | None
) -> Beginning:
    if start.state is not None and FIRST_TOPICS not in start.state:
        saved = {k.removeprefix(SHELVED): v for k, v in start.state.items() if isinstance(v, Shelf)}
        if "topics" not in saved:
            raise ValueError("the saved state does not match these documents: it has no topics")
        return Beginning(saved)
    if (topics := given_topics(start)) is not None:
        if len(topics) != corpus.n_tokens:
            raise ValueError("the saved state does not match these documents")
        topics = to_sampler_order(topics, starts_of(corpus.doc_lengths), by_length)
        return Beginning({"topics": Shelf([topics])})
    if not job.warm and job.seeds is None:
        return Beginning()
    share = min(SAMPLE / corpus.n_tokens, 1)
    largest = max(wait_for_workers(corpus.client), key=lambda machine: machine.usable_memory)
    table = 4 * corpus.n_words * min(job.n_topics, WARM_TOPICS) * job.warm
    if shortage := largest.shortage(BYTES_PER_SAMPLED * share * corpus.n_tokens + table):
        raise MemoryError(f"for the start, {shortage}; init='random' without seed words needs none")
    samples = OnWorkers(corpus).submit_each(partial(_sample, share))
    make = partial(_from_sample, without_corpus(job), costs, corpus.n_tokens, by_length, n_jobs)
    future = submit(
        corpus.client, make, *samples, workers=largest.address, allow_other_workers=True
    )
    samples.clear()
    result = future.result()
    if isinstance(result, np.ndarray):
        return Beginning({"topics": Shelf([result])})
    return Beginning(counts=result)


def given_topics(start: Start) -> NDArray[np.uint16] | None:
    topics = start.topics if start.state is None else start.state.get(FIRST_TOPICS)
    return None if topics is None or len(topics) == 0 else topics


def without_corpus(job: Job) -> Job:
    """One that can be sent to a worker."""
    return replace(job, corpus=Corpus.from_tokens([]))


def _sample(share: float, first_doc: int, first_token: int, piece: Tokens) -> Tokens:
    return sample_of(piece, share, first_doc)


def _from_sample(
    job: Job, costs: Costs, n_tokens: int, by_length: bool, n_jobs: int | None, *parts: Tokens
) -> "NDArray[np.uint16] | scipy.sparse.csr_array[np.float32] | None":
    """If the sample is everything, its first topics as in a local fit; else only their counts."""
    tokens = Tokens.joined(parts, parts[0].n_words)
    with Workers(threads_here(n_jobs), SMALL_JOB) as workers:
        if (share := len(tokens.words) / n_tokens) < 1:
            nanoseconds = costs.warm_sweeps * (share * costs.sweep)
            return counts_by_sample(job, tokens, n_tokens, workers, nanoseconds)
        corpus = Corpus(tokens)
        topics = first_topics(replace(job, corpus=corpus), corpus, workers, Start(), costs)
    return None if topics is None else to_sampler_order(topics, tokens.doc_starts, by_length)


def to_sampler_order(
    topics: NDArray[np.uint16], doc_starts: NDArray[np.int64], by_length: bool
) -> NDArray[np.uint16]:
    return take_rows(topics, doc_starts, in_order(doc_starts, True)) if by_length else topics


def as_snapshot(beginning: Beginning, corpus: object, by_length: bool) -> Snapshot:
    """For a corpus in memory, that of a local fit."""
    if not isinstance(corpus, Corpus):
        return {SHELVED + name: shelf for name, shelf in beginning.arrays.items()}
    state = {name: shelf.read(0, len(shelf)) for name, shelf in beginning.arrays.items()}
    if by_length:
        docs = in_order(corpus.tokens.doc_starts, True)
        ranked_starts = starts_of(corpus.doc_lengths[docs])
        state["topics"] = take_rows(state["topics"], ranked_starts, places_among(docs, len(docs)))
    return state
