"""A worker's part in a fit. Its state changes in place, so it is a Dask actor and not a result."""

import asyncio
import concurrent.futures
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
from distributed import Worker, get_worker
from numpy.typing import NDArray

from lda_fast.cluster.client import threads_here
from lda_fast.corpus.tokens import Tokens
from lda_fast.priors import Priors

Result = TypeVar("Result")

SECONDS_PER_WAIT = 0.2


class StateLost(OSError):
    """A host is gone, or is not in the state that a task was meant for."""


class Peer(NamedTuple):
    address: str
    key: str  # of its actor


class Post:
    """Carries letters between hosts over Dask's own connections. The reader asks for each."""

    def __init__(self, peers: Sequence[Peer], index: int) -> None:
        self.peers, self.index, self._worker = peers, index, get_worker()
        self._loop: asyncio.AbstractEventLoop = self._worker.loop.asyncio_loop
        self._letters: dict[tuple[int, ...], asyncio.Future[Any]] = {}

    def send(self, reader: int, subject: tuple[int, int], letter: Any) -> None:
        """The letter must not change until it has been read."""
        key = (reader, *subject)
        self._loop.call_soon_threadsafe(lambda: self._slot(key).set_result(letter))

    def expect(self, sender: int, subject: tuple[int, int]) -> "concurrent.futures.Future[Any]":
        fetch = self._fetch(self.peers[sender], (self.index, *subject))
        return asyncio.run_coroutine_threadsafe(self._while_wanted(fetch), self._loop)

    async def hand_over(self, key: tuple[int, ...]) -> Any:
        letter = await self._while_wanted(self._slot(key))
        del self._letters[key]
        return letter

    def _slot(self, key: tuple[int, ...]) -> "asyncio.Future[Any]":
        return self._letters.setdefault(key, self._loop.create_future())

    async def _fetch(self, peer: Peer, key: tuple[int, ...]) -> Any:
        # An Actor proxy would do the same, but it waits for ever once its worker has died.
        try:
            reply = await self._worker.rpc(peer.address).actor_execute(
                actor=peer.key, function=Host.hand_over.__name__, args=key
            )
        except KeyError:
            reply = {}
        if "result" not in reply:
            raise StateLost(f"the worker {peer.address} has left the fit")
        return reply["result"]

    async def _while_wanted(self, awaitable: Awaitable[Result]) -> Result:
        """Dask drops the actor when the client gives the fit up, or dies."""
        task = asyncio.ensure_future(awaitable)
        while not (await asyncio.wait([task], timeout=SECONDS_PER_WAIT))[0]:
            if self.peers[self.index].key not in self._worker.state.actors:
                task.cancel()
                raise StateLost("the fit has been given up")
        return task.result()


class Host:
    def __init__(
        self, peers: Sequence[Peer], index: int, n_jobs: int | None, tokens: Tokens
    ) -> None:
        self.post, self.tokens, self.n_threads = Post(peers, index), tokens, threads_here(n_jobs)
        self.shard: Any = None
        self.priors: Priors | None = None
        self.arrays: dict[str, NDArray[np.uint16]] = {}  # saved state, on its way in or out
        self.n_calls = 0

    async def hand_over(self, *key: int) -> Any:
        return await self.post.hand_over(key)

    def put(self, name: str, length: int, first: int, stretch: NDArray[np.uint16]) -> None:
        if first == 0:
            self.arrays[name] = np.empty(length, np.uint16)
        self.arrays[name][first : first + len(stretch)] = stretch

    def get(self, name: str, first: int, last: int) -> NDArray[np.uint16]:
        array = self.arrays[name]
        if last >= len(array):
            del self.arrays[name]
        return array[first:last]


async def call(
    key: str, number: int, action: Callable[[Host], Result], dask_worker: Worker
) -> Result:
    """Made a second time, or to a host that Dask has made anew, a call changes nothing."""
    host = dask_worker.state.actors.get(key)
    if not isinstance(host, Host) or host.n_calls != number:
        raise StateLost(f"the worker {dask_worker.address} has lost its part of the fit")
    host.n_calls += 1
    # Not on Dask's few threads, where two fits that wait for letters could block each other.
    return await asyncio.to_thread(action, host)
