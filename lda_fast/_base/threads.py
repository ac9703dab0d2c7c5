"""Threads that live for one call, so that nothing is left to hang after a fork."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from threading import Lock
from typing import Any, Self

import numpy as np

from lda_fast._base.errors import check_integer

# Tokens times topics below which a call takes a few milliseconds, and threads only cost time.
SMALL_JOB = 1 << 20
# Windows delivers Ctrl-C only between waits.
SECONDS_PER_WAIT = 0.1


def count_threads(n_jobs: int | None) -> int:
    """None and -1 mean every core that the process may use; -2 leaves one free, and so on."""
    if n_jobs is not None and check_integer("n_jobs", n_jobs, -(1 << 16)) >= 0:
        return check_integer("n_jobs", n_jobs, 1)
    # os.process_cpu_count() is missing on the hosts that test the GPU code.
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max((cores or 1) + 1 + int(n_jobs or -1), 1)


class Workers:
    """Runs kernels off the calling thread, which stays free to receive Ctrl-C.

    Leaving the `with` block sets `cancelled`, which every long kernel watches, and joins them.
    """

    def __init__(self, n_threads: int, job_size: int) -> None:
        small = job_size < SMALL_JOB
        self.n_threads = 1 if small else n_threads
        self.cancelled = np.zeros(1, np.int32)
        self._pool = None if small else ThreadPoolExecutor(n_threads, "lda_fast")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.cancelled[0] = 1
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def run[Result](self, task: Callable[[int], Result], n_tasks: int) -> list[Result]:
        """Return [task(0), task(1), ...], or raise the first exception."""
        if self._pool is None:
            return [task(i) for i in range(n_tasks)]
        futures = [self._pool.submit(task, i) for i in range(n_tasks)]
        pending = set(futures)
        while pending:
            done, pending = wait(pending, SECONDS_PER_WAIT, FIRST_EXCEPTION)
            for future in done:
                future.result()
        return [future.result() for future in futures]

    def call[Result](self, function: Callable[..., Result], *arguments: Any) -> Result:
        return self.run(lambda _: function(*arguments), 1)[0]

    def share[Scratch, Result](
        self, task: Callable[[int, Scratch], Result], n_tasks: int, scratch: Sequence[Scratch]
    ) -> list[Result]:
        """As `run`, for many short tasks. Each thread has one of `scratch`, and takes the next."""
        results: dict[int, Result] = {}
        numbers, lock = iter(range(n_tasks)), Lock()

        def work(thread: int) -> None:
            while not self.cancelled[0]:
                with lock:
                    number = next(numbers, None)
                if number is None:
                    return
                results[number] = task(number, scratch[thread])

        self.run(work, min(n_tasks, len(scratch)))
        return [results[number] for number in range(n_tasks)]
