"""What is asked of the Dask client, and how work is handed to it."""

import operator
import pkgutil
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial, reduce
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

sizeof.register(Tokens, lambda tokens: sum(array.nbytes for array in tokens.arrays()))


class Machine(NamedTuple):
    """A Dask worker."""

    address: str
    n_threads: int
    memory_limit: int | None


@contextmanager
def connected(address: str) -> Iterator[Client]:
    with Client(address, set_as_default=False) as client:
        try:
            yield client
        except (KilledWorker, CancelledError) as error:
            raise ConnectionError(f"the cluster gave up: {error}") from error


def check_client(client: object) -> Client:
    if not isinstance(client, Client) or client.asynchronous:
        raise ValueError(f"client must be a blocking dask.distributed.Client, not {client!r:.60}")
    if not is_running(client):
        raise ValueError("the Dask client is closed; give a running one, or set client to None")
    return client


def is_running(client: object) -> bool:
    return getattr(client, "status", None) in ("running", "connecting")


def machines_of(client: Client) -> list[Machine]:
    workers = client.scheduler_info(n_workers=-1)["workers"]
    return [Machine(a, workers[a]["nthreads"], workers[a]["memory_limit"]) for a in sorted(workers)]


def threads_here(n_jobs: int | None) -> int:
    """On a worker. By default it uses as many as Dask gave it."""
    return int(get_worker().state.nthreads) if n_jobs is None else count_threads(n_jobs)


def check_versions(client: Client) -> None:
    """Another version may sample otherwise, and would give a wrong result without a word."""
    own = pkgutil.resolve_name(VERSION)
    for address, version in client.run(pkgutil.resolve_name, VERSION, on_error="return").items():
        if version != own and not isinstance(version, OSError):
            found = f"lda_fast {version}" if isinstance(version, str) else "no lda_fast"
            raise ValueError(f"the worker {address} has {found}; install {own} there")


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
