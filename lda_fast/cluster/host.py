"""A worker's part in a fit. Its state changes in place, so it is a Dask actor and not a result."""

from asyncio import run_coroutine_threadsafe, to_thread
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from typing import Any, NamedTuple

import numpy as np
from distributed import Worker, get_worker
from distributed.protocol import to_serialize
from numpy.typing import NDArray

from lda_fast.cluster.client import threads_here
from lda_fast.corpus.tokens import Tokens
from lda_fast.priors import Priors

SECONDS_PER_WAIT = 0.2


class StateLost(OSError):
    """A host is gone, or is not in the state that a task was meant for."""


class Peer(NamedTuple):
    address: str
    key: str  # of its actor


class Post:
    """Carries letters between hosts, over Dask's own connections."""

    def __init__(self, peers: Sequence[Peer], index: int) -> None:
        self.peers, self.index, self._worker = peers, index, get_worker()
        self._letters: dict[tuple[int, ...], Future[Any]] = {}
        self._under_way: list[Future[None]] = []

    def send(self, reader: int, subject: tuple[int, int], letter: Any) -> None:
        """It returns at once, so the letter must never change."""
        carry = self._carry(self.peers[reader], (self.index, *subject), letter)
        self._under_way.append(run_coroutine_threadsafe(carry, self._worker.loop.asyncio_loop))

    def receive(self, sender: int, subject: tuple[int, int]) -> Any:
        letter = self._awaited(self.slot((sender, *subject)))
        del self._letters[sender, *subject]
        return letter

    def flush(self) -> None:
        while self._under_way:
            self._awaited(self._under_way.pop())

    def slot(self, key: tuple[int, ...]) -> "Future[Any]":
        return self._letters.setdefault(key, Future())

    async def _carry(self, peer: Peer, key: tuple[int, ...], letter: Any) -> None:
        # An Actor proxy would do the same, but it waits for ever once its worker has died.
        try:
            reply = await self._worker.rpc(peer.address).actor_execute(
                actor=peer.key, function=Host.deliver.__name__, args=[to_serialize(letter), *key]
            )
        except KeyError:
            reply = {}
        if "result" not in reply:
            raise StateLost(f"the worker {peer.address} has left the fit")

    def _awaited[Result](self, future: "Future[Result]") -> Result:
        """Dask drops the actor when the client gives the fit up, or dies."""
        while not (future.done() or wait([future], SECONDS_PER_WAIT).done):
            if self.peers[self.index].key not in self._worker.state.actors:
                raise StateLost("the fit has been given up")
            for sent in filter(Future.done, self._under_way):
                sent.result()
        return future.result()


class Host:
    def __init__(
        self, peers: Sequence[Peer], index: int, n_jobs: int | None, tokens: Tokens
    ) -> None:
        self.post, self.tokens, self.n_threads = Post(peers, index), tokens, threads_here(n_jobs)
        self.shard: Any = None
        self.priors: Priors | None = None
        self.arrays: dict[str, NDArray[np.uint16]] = {}  # saved state, on its way in or out
        self.n_calls = 0

    async def deliver(self, letter: Any, *key: int) -> None:
        self.post.slot(key).set_result(letter)

    def do[Result](self, action: Callable[["Host"], Result]) -> Result:
        result = action(self)
        self.post.flush()
        return result

    def put(self, name: str, length: int, first: int, stretch: NDArray[np.uint16]) -> None:
        if first == 0:
            self.arrays[name] = np.empty(length, np.uint16)
        self.arrays[name][first : first + len(stretch)] = stretch

    def get(self, name: str, first: int, last: int) -> NDArray[np.uint16]:
        array = self.arrays[name]
        if last >= len(array):
            del self.arrays[name]
        return array[first:last]


async def call[Result](
    key: str, number: int, action: Callable[[Host], Result], dask_worker: Worker
) -> Result:
    """Made a second time, or to a host that Dask has made anew, a call changes nothing."""
    host = dask_worker.state.actors.get(key)
    if not isinstance(host, Host) or host.n_calls != number:
        raise StateLost(f"the worker {dask_worker.address} has lost its part of the fit")
    host.n_calls += 1
    # Not on Dask's few threads, where two fits that wait for letters could block each other.
    return await to_thread(host.do, action)
