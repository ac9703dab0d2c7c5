"""What the client has a host do."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray

from lda_fast._base.arrays import all_below
from lda_fast._base.threads import SMALL_JOB, Workers
from lda_fast.cluster.host import Host
from lda_fast.cluster.layout import Layout, Place
from lda_fast.corpus import Corpus
from lda_fast.engines import Job
from lda_fast.engines.warm_start import topics_by_counts
from lda_fast.priors import Priors


class Order(NamedTuple):
    """All that a host needs to build its shard, beyond its documents and their topics."""

    job: Job
    plan: Any
    layout: Layout
    cuts: NDArray[np.int64]
    counts: "scipy.sparse.csr_array[np.float32] | None"


def build(order: Order, host: Host) -> dict[str, int]:
    """Returns the lengths of the saved orders that the shard can take."""
    job, plan, layout, cuts, counts = order
    tokens, topics, n_threads = host.tokens, host.arrays.pop("topics", None), host.n_threads
    job, workers = (
        replace(job, corpus=Corpus(tokens)),
        Workers(n_threads, SMALL_JOB * (n_threads > 1)),
    )
    if topics is not None and not all_below(topics, job.n_topics):
        raise ValueError("the saved state does not match these documents: topics is not valid")
    if counts is not None:
        first_doc = int(layout.groups.doc_starts[cuts[host.post.index]])
        topics = topics_by_counts(job, tokens, counts, first_doc, workers)
    host.shard = layout.shard(
        plan, Place(job, tokens, topics, layout.groups, cuts, workers, host.post)
    )
    host.shard.count()
    return dict(host.shard.order_lengths())


def restore_orders(host: Host) -> None:
    arrays, host.arrays = host.arrays, {}
    host.shard.restore_orders(arrays)


def step(number: int, priors: Priors | None, host: Host) -> None:
    """None stands for the priors of the step before."""
    host.priors = priors or host.priors
    host.shard.step(number, host.priors)


def take_snapshot(host: Host) -> dict[str, int]:
    host.arrays = host.shard.snapshot()
    return {name: len(array) for name, array in host.arrays.items()}


def of_shard(method: str, host: Host) -> Any:
    return getattr(host.shard, method)()
