"""Helpers of the tests that run on a Dask cluster."""

import os
import signal
import threading
import time
from contextlib import contextmanager

import dask
import numpy as np
from distributed import Client


@contextmanager
def cluster_of(n_workers, **more):
    options = {
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "worker_dashboard_address": "127.0.0.1:0",
        "scheduler_kwargs": {"dashboard": False},
    } | more
    with Client(n_workers=n_workers, set_as_default=False, silence_logs=60, **options) as client:
        yield client


def chunked(counts, n_rows=300):
    firsts = range(0, counts.shape[0], n_rows)
    return [dask.delayed(counts[first : first + n_rows], traverse=False) for first in firsts]


def assert_same_topics(one, other):
    for name in ("topic_word_", "alpha_", "beta_", "n_iter_"):
        np.testing.assert_array_equal(getattr(one, name), getattr(other, name), err_msg=name)
    assert one.history_ == other.history_
    assert one.vocabulary_ == other.vocabulary_


def is_idle(client):
    """Whether, soon, no worker has a host left, or a thread that waits for a letter."""

    def busy(dask_worker):
        import sys
        import traceback

        stacks = map(traceback.extract_stack, sys._current_frames().values())
        in_shard = any("cluster" + os.sep + "calls" in f.filename for s in stacks for f in s)
        return in_shard or bool(dask_worker.state.actors)

    deadline = time.monotonic() + 10
    while any(client.run(busy).values()) and time.monotonic() < deadline:
        time.sleep(0.02)
    return time.monotonic() < deadline


def _killers():
    """Local functions are pickled whole, so the workers need not import this module."""

    async def kill():
        threading.Timer(0.01, os.kill, [os.getpid(), getattr(signal, "SIGKILL", 9)]).start()

    def kill_in_sweep(dask_worker):
        """Once its next sweep has resampled some of its tokens, and not all."""
        [host] = dask_worker.state.actors.values()
        workers, n_calls = host.shard._workers, []
        share = workers.share

        def deadly(task, n_tasks, scratch):
            def counted(number, room):
                result = task(number, room)
                if "sample" in repr(task) or "_block" in repr(task):
                    n_calls.append(number)
                if len(n_calls) == 2:
                    os.kill(os.getpid(), getattr(signal, "SIGKILL", 9))
                return result

            return share(counted, n_tasks, scratch)

        workers.share = deadly

    return kill, kill_in_sweep


kill, kill_in_sweep = _killers()
