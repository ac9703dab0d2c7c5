"""`transform` as Dask tasks, one for each part of the documents."""

from collections import deque
from dataclasses import replace
from functools import partial

import dask
import dask.array
import numpy as np
from distributed import Client, Future
from numpy.typing import NDArray

from lda_fast._base.arrays import row_ranges
from lda_fast._base.memory import require_memory
from lda_fast.cluster.client import held, machines_of, prepare_workers, submit
from lda_fast.cluster.corpus import ClusterCorpus
from lda_fast.corpus import Corpus
from lda_fast.corpus.tokens import Tokens
from lda_fast.model import Inference, Model

LEAST_TASK, MOST_TASK, TASKS_PER_THREAD = 1 << 15, 1 << 21, 4  # sizes are in tokens


def transform_on_cluster(model: Model, corpus: ClusterCorpus) -> "dask.array.Array":
    topics, n_topics = _topics(corpus.client, model), model.settings.n_topics
    chunks = [
        dask.array.from_delayed(
            dask.delayed(_proportions)(piece, topics), (survey.n_docs, n_topics), np.float64
        )
        for piece, survey in zip(corpus.pieces, corpus.surveys, strict=True)
    ]
    return dask.array.concatenate(chunks)


def transform_in_memory(model: Model, corpus: Corpus, client: Client) -> NDArray[np.float64]:
    """Only a few parts are under way at a time, since the scheduler keeps each until it is done."""
    prepare_workers(client)
    shape = (len(corpus), model.settings.n_topics)
    require_memory(8 * shape[0] * shape[1], f"A result of shape {shape}")
    result, tokens = np.empty(shape), replace(corpus.tokens, vocabulary=None)
    n_threads = max(sum(machine.n_threads for machine in machines_of(client)), 1)
    size = np.clip(corpus.n_tokens // (TASKS_PER_THREAD * n_threads), LEAST_TASK, MOST_TASK)
    topics = _topics(client, model)
    pending: deque[tuple[slice, Future]] = deque()
    for first, last in row_ranges(tokens.doc_starts, size):
        task = partial(_proportions, tokens.select(np.arange(first, last)))
        pending.append((slice(first, last), submit(client, task, topics)))
        while pending and (len(pending) > 2 * n_threads or last == len(corpus)):
            rows, future = pending.popleft()
            result[rows] = future.result()
    return result


def _topics(client: Client, model: Model) -> Future:
    bare = replace(model, doc_topic=(), state={}, doc_starts=None, vocabulary=None, tokenizer=None)
    return held(client, bare)


def _proportions(tokens: Tokens, model: Model) -> NDArray[np.float64]:
    return Inference(model).transform(Corpus(tokens), 1)
