"""The engine that the loop drives on the client. It starts the workers again if one is lost."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import count
from typing import Any

import dask.config
import numpy as np
from distributed import Client

from lda_fast._base.arrays import places_among, summed_by
from lda_fast._base.shelf import Shelf
from lda_fast._base.threads import Workers
from lda_fast.cluster import beginning, calls, gibbs
from lda_fast.cluster import partial as partly
from lda_fast.cluster.beginning import Beginning
from lda_fast.cluster.client import (
    Machine,
    check_client,
    logger,
    machines_of,
    plain_errors,
    prepare_workers,
    wait_for_workers,
)
from lda_fast.cluster.corpus import ClusterCorpus
from lda_fast.cluster.crew import Crew
from lda_fast.cluster.holdings import Holding, InMemory, OnWorkers
from lda_fast.cluster.layout import in_order
from lda_fast.corpus import Corpus
from lda_fast.engines import (
    FIRST_TOPICS,
    Counts,
    Gibbs,
    Job,
    Method,
    Snapshot,
    Start,
    Starter,
    Table,
)
from lda_fast.engines.partial import PartlyCollapsed
from lda_fast.engines.sampling import summary_of
from lda_fast.model.record import stacked
from lda_fast.priors import CountSummary, Histogram, Priors

Sampler = Gibbs | PartlyCollapsed

# The state is saved after this many times as long as the last saving took. The clock decides only
# how much a loss costs, and never the result.
SAVE_RATIO, LEAST_SECONDS = 50, 10
NETWORK_ERRORS = (ConnectionError, TimeoutError)  # any other with a number is a file's


def check_method(method: Method) -> Sampler:
    if not isinstance(method, Sampler):
        raise ValueError(
            f"method {method.name!r} runs on one machine. On a cluster use 'gibbs', "
            "'partial_gibbs' or 'polya_urn'"
        )
    return method


@contextmanager
def starting_on(client: Client, method: Method, n_jobs: int | None) -> Iterator[Starter]:
    """However the block ends, the workers are freed."""
    sampler, client = check_method(method), check_client(client)
    with plain_errors(), ExitStack() as stack:

        def start(job: Job, workers: Workers, start: Start) -> ClusterEngine:
            engine = ClusterEngine(client, sampler, n_jobs, job, workers, start)
            stack.callback(engine.disband)
            return engine

        yield start


class ClusterEngine:
    def __init__(
        self,
        client: Client,
        method: Sampler,
        n_jobs: int | None,
        job: Job,
        workers: Workers,
        start: Start,
    ) -> None:
        self._client, self._job, self._n_jobs, corpus = client, job, n_jobs, job.corpus
        if not isinstance(corpus, Corpus | ClusterCorpus):
            raise ValueError("a Stream is on this machine's disk; on a cluster use a ClusterCorpus")
        self._holding: Holding = (
            InMemory(corpus.tokens, client) if isinstance(corpus, Corpus) else OnWorkers(corpus)
        )
        self._plan: Any = method.plan(job, self._holding.census)
        lay_out: Any = gibbs.lay_out if isinstance(method, Gibbs) else partly.lay_out
        self._layout = lay_out(self._plan, self._holding)
        if shortage := self._shortage(wait_for_workers(client)):
            raise MemoryError(shortage)
        costs, by_length = self._plan.costs, self._layout.groups.by_length
        if isinstance(corpus, Corpus):
            self._saved = beginning.in_memory(job, corpus, workers, start, costs, by_length)
        else:
            self._saved = beginning.on_workers(job, corpus, start, costs, by_length, n_jobs)
        self._given = beginning.given_topics(start)
        self.schedule = method.schedule(job, costs, self._saved.has_topics)
        self._steps: list[tuple[int, Priors]] = []  # since the state was saved
        self._crew: Crew | None = None
        self._machines: list[Machine] = []
        self._sent: Priors | None = None
        self._next_save = 0.0

    def step(self, number: int, priors: Priors) -> bool:
        self._surely(partial(self._step, number, priors))
        self._steps.append((number, priors))
        if time.monotonic() >= self._next_save:
            self._save()
            if machines_of(self._client) != self._machines:  # some have joined
                self.disband()
        return False

    def loo_log_likelihood(self) -> None:
        return None

    def summarize(self, priors: Priors) -> CountSummary:
        docs, words = map(_sum, zip(*self._of_shards("histograms"), strict=True))
        return summary_of(docs, words, self._holding.census)

    def counts(self, priors: Priors) -> Counts:
        corpus = self._job.corpus
        if not isinstance(corpus, Corpus):
            return Counts(None, self.word_counts())
        docs = stacked(tuple(self._of_shards("doc_counts")))
        if self._layout.groups.by_length:
            docs = docs[places_among(in_order(corpus.tokens.doc_starts, True), len(corpus))]
        return Counts(docs, self.word_counts())

    def word_counts(self) -> Table:
        table: Table = stacked(tuple(self._of_shards("own_word_counts")))[self._layout.word_rows]
        return table

    def snapshot(self) -> Snapshot:
        self._save()
        return beginning.as_snapshot(self._saved, self._job.corpus, self._layout.groups.by_length)

    def close(self) -> Snapshot:
        if isinstance(self._job.corpus, Corpus):
            return self.snapshot()
        return {FIRST_TOPICS: np.zeros(0, np.uint16) if self._given is None else self._given}

    def disband(self) -> None:
        if self._crew is not None:
            self._crew.disband()
        self._crew = self._sent = None

    def _of_shards(self, method: str) -> list[Any]:
        return self._surely(lambda crew: crew.ask(partial(calls.of_shard, method)))

    def _step(self, number: int, priors: Priors, crew: Crew) -> None:
        crew.ask(partial(calls.step, number, None if priors is self._sent else priors))
        self._sent = priors

    def _save(self) -> None:
        def fetch(crew: Crew) -> Beginning:
            started, lengths = time.monotonic(), crew.ask(calls.take_snapshot)
            arrays = {
                name: Shelf(crew.get(name, [n[name] for n in lengths])) for name in lengths[0]
            }
            now = time.monotonic()
            self._next_save = now + max(SAVE_RATIO * (now - started), LEAST_SECONDS)
            return Beginning(arrays)

        self._saved, self._steps = self._surely(fetch), []

    def _surely[Result](self, action: Callable[[Crew], Result]) -> Result:
        """After a loss, all the shards go back to the saved state, and repeat the steps since."""
        allowed = dask.config.get("distributed.scheduler.allowed-failures")
        for n_failures in count(1):
            try:
                return action(self._crew or self._assemble())
            except (OSError, CancelledError) as error:
                self.disband()
                check_client(self._client)
                if getattr(error, "errno", None) and not isinstance(error, NETWORK_ERRORS):
                    raise
                if n_failures > allowed:
                    raise ConnectionError(
                        f"workers were lost {n_failures} times in one sweep ({error}). "
                        "They may be running out of memory"
                    ) from error
                logger.warning("Lost a worker, so repeating %d sweeps: %s", len(self._steps), error)
        raise AssertionError

    def _assemble(self) -> Crew:
        self._machines = wait_for_workers(self._client, self._shortage)
        groups = self._layout.groups
        prepare_workers(self._client)
        machines, cuts = groups.deal(self._machines)
        addresses, saved = [machine.address for machine in machines], self._saved
        self._crew = crew = Crew(self._client, addresses)
        crew.settle(
            self._holding.deal(groups.doc_starts[cuts], groups.by_length, addresses), self._n_jobs
        )
        if "topics" in saved.arrays:
            crew.put("topics", saved.arrays["topics"], np.diff(groups.token_starts[cuts]).tolist())
        job = beginning.without_corpus(self._job)
        order = calls.Order(job, self._plan, self._layout, cuts, saved.counts)
        lengths = crew.ask(partial(calls.build, order))
        if names := lengths[0].keys() & saved.arrays.keys():
            for name in names:
                crew.put(name, saved.arrays[name], [own[name] for own in lengths])
            crew.ask(calls.restore_orders)
        for number, priors in self._steps:
            self._step(number, priors, crew)
        self._next_save = self._next_save or time.monotonic() + LEAST_SECONDS
        return crew

    def _shortage(self, machines: list[Machine]) -> str | None:
        groups, costs = self._layout.groups, self._plan.costs
        used, cuts = groups.deal(machines)
        shares = np.diff(groups.token_starts[cuts]) / groups.token_starts[-1]
        for machine, share in zip(used, shares, strict=True):
            if shortage := machine.shortage(share * costs.doc_bytes + costs.word_bytes):
                return f"{shortage}; add workers or memory"
        return None


def _sum(parts: tuple[Histogram, ...]) -> Histogram:
    """In the order of one that was tallied whole: by count, and then by column."""
    keys = np.concatenate([part.counts << 16 | part.columns for part in parts])
    keys, n_cells = summed_by(keys, np.concatenate([part.n_cells for part in parts]))
    return Histogram(keys & 0xFFFF, keys >> 16, n_cells)
