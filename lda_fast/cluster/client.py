"""What is asked of the Dask client, and how work is handed to it."""

import logging
import math
import operator
import pkgutil
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial, reduce
from itertools import count
from threading import Lock
from typing import Any, NamedTuple

import cloudpickle
import dask.config
from dask.sizeof import sizeof
from distributed import Client, Future, KilledWorker, get_worker

from lda_fast._base.threads import count_threads
from lda_fast.corpus.tokens import Tokens

FAN_IN = 8
VERSION = "lda_fast:__version__"
_SETTING = Lock()  # Dask's configuration is shared by all threads

logger = logging.getLogger("lda_fast")
sizeof.register(Tokens, lambda tokens: sum(array.nbytes for array in tokens.arrays()))


class Machine(NamedTuple):
    """A Dask worker."""

    address: str
    n_threads: int
    memory_limit: int | None

    def shortage(self, needed: float) -> str | None:
        """Dask stops a worker that comes near its limit."""
        if needed <= self.usable_memory:
            return None
        return (
            f"the worker {self.address} needs {needed / 1e9:,.2f} GB of memory, but can use "
            f"{self.usable_memory / 1e9:,.2f} GB"
        )

    @property
    def usable_memory(self) -> float:
        share = dask.config.get("distributed.worker.memory.pause") or 1
        return float(share * (self.memory_limit or math.inf))


@contextmanager
def plain_errors() -> Iterator[None]:
    try:
        yield
    except (KilledWorker, CancelledError) as error:
        raise ConnectionError(f"the cluster gave up: {error}") from error


@contextmanager
def connected(address: str) -> Iterator[Client]:
    with Client(address, set_as_default=False) as client, plain_errors():
        yield client


def check_client(client: object) -> Client:
    if not isinstance(client, Client) or client.asynchronous:
        raise ValueError(f"client must be a blocking dask.distributed.Client, not {client!r:.60}")
    if not _is_running(client):
        raise ValueError("the Dask client is closed, or has lost its scheduler")
    return client


def _is_running(client: Client) -> bool:
    return client.status in ("running", "connecting")


def has_workers(client: Client) -> bool:
    return _is_running(client) and bool(client.nthreads())


def wait_for_workers(
    client: Client, shortage: Callable[[list[Machine]], str | None] = lambda _: None
) -> list[Machine]:
    for attempt in count():
        machines = machines_of(check_client(client))
        if machines and not (reason := shortage(machines)):
            return machines
        if attempt == 0:
            logger.warning("Waiting for workers%s", f": {reason}." if machines else ".")
        time.sleep(0.2)
    raise AssertionError


def machines_of(client: Client) -> list[Machine]:
    workers = client.scheduler_info(n_workers=-1)["workers"]
    return [Machine(a, workers[a]["nthreads"], workers[a]["memory_limit"]) for a in sorted(workers)]


def threads_here(n_jobs: int | None) -> int:
    """On a worker. By default it uses as many as Dask gave it."""
    return int(get_worker().state.nthreads) if n_jobs is None else count_threads(n_jobs)


def prepare_workers(client: Client) -> None:
    """Load lda_fast on each. Another version may sample otherwise, and give a wrong result."""
    own = pkgutil.resolve_name(VERSION)
    for address, version in client.run(pkgutil.resolve_name, VERSION, on_error="return").items():
        if version != own and not isinstance(version, OSError):
            found = f"lda_fast {version}" if isinstance(version, str) else "no lda_fast"
            raise ValueError(f"the worker {address} has {found}; install {own} there")
    # Left to tasks, the first import of SciPy can deadlock with that of a matrix that arrives.
    client.run(pkgutil.resolve_name, "lda_fast.cluster:__name__", on_error="ignore")


def submit(client: Client, function: Callable[..., Any], *futures: Any, **options: Any) -> Future:
    """Dask searches arguments for keys, so plain data goes inside `function`, as a partial."""
    with _SETTING, dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 PB"}):
        return client.submit(function, *futures, pure=False, **options)


def held(client: Client, value: Any) -> Future:
    """The scheduler keeps the value, so unlike scattered data it outlasts any worker."""
    return submit(client, partial(cloudpickle.loads, cloudpickle.dumps(value)))


def each(
    client: Client, function: Callable[..., Any], futures: Sequence[Any], *shared: Future
) -> list[Future]:
    return [submit(client, function, future, *shared) for future in futures]


def summed(client: Client, futures: Sequence[Future]) -> Future:
    """In order, and a few at a time."""
    while len(futures) > 1:
        firsts = range(0, len(futures), FAN_IN)
        futures = [submit(client, _sum, *futures[i : i + FAN_IN]) for i in firsts]
    return futures[0]


def _sum(*terms: Any) -> Any:
    return reduce(operator.add, terms)
