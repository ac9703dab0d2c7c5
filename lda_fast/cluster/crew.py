"""The hosts of a fit, as the client sees them."""

import asyncio
import concurrent.futures
import uuid
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from operator import methodcaller
from typing import Any

import numpy as np
from distributed import Client, Future
from numpy.typing import NDArray

from lda_fast._base.arrays import starts_of
from lda_fast._base.shelf import STRETCH, Shelf
from lda_fast.cluster.client import submit
from lda_fast.cluster.host import SECONDS_PER_WAIT, Host, Peer, StateLost, call


class Crew:
    """Any error leaves it of no more use."""

    def __init__(self, client: Client, addresses: Sequence[str]) -> None:
        self._client = client
        self._peers = [Peer(address, f"lda_fast-host-{uuid.uuid4().hex}") for address in addresses]
        self._n_calls = [0] * len(addresses)
        self._hosts: list[Future] = []

    def __len__(self) -> int:
        return len(self._peers)

    def settle(self, tokens: Iterator[Future], n_jobs: int | None) -> None:
        """Make a host of each one's documents."""
        for index, ((address, key), own) in enumerate(zip(self._peers, tokens, strict=True)):
            make = partial(Host, self._peers, index, n_jobs)
            self._hosts.append(
                submit(self._client, make, own, key=key, workers=address, actor=True)
            )
        del own
        self._watch([host.result for host in self._hosts])

    def ask[Result](self, action: Callable[[Host], Result]) -> list[Result]:
        return self.ask_each(dict.fromkeys(range(len(self)), action))

    def ask_each[Result](self, actions: dict[int, Callable[[Host], Result]]) -> list[Result]:
        """A task would take several times as long to reach a worker as `run` does."""
        requests = []
        for index, action in actions.items():
            (address, key), number = self._peers[index], self._n_calls[index]
            requests.append(partial(self._client.run, call, key, number, action, workers=[address]))
            self._n_calls[index] += 1
        return [reply.popitem()[1] for reply in self._watch(requests)]

    def put(self, name: str, shelf: Shelf, lengths: Sequence[int]) -> None:
        """Deal an array out."""
        starts = starts_of(lengths).tolist()
        if starts[-1] != len(shelf):
            raise ValueError(f"the saved state does not match these documents: {name} is not valid")
        for index, length in enumerate(lengths):
            for first in range(0, max(length, 1), STRETCH):
                stretch = shelf.read(
                    *(starts[index] + i for i in (first, min(first + STRETCH, length)))
                )
                self.ask_each({index: methodcaller("put", name, length, first, stretch)})

    def get(self, name: str, lengths: Sequence[int]) -> Iterator[NDArray[np.uint16]]:
        """The hosts' arrays of that name, one after another."""
        for index, length in enumerate(lengths):
            for first in range(0, length, STRETCH):
                yield from self.ask_each({index: methodcaller("get", name, first, first + STRETCH)})

    def disband(self) -> None:
        while self._hosts:
            self._hosts.pop().release()

    def _watch(self, requests: Sequence[Callable[[], Any]]) -> list[Any]:
        """Make them at once, and end at the first error or when one of the crew is gone."""

        async def gather() -> list[Any]:
            return await asyncio.gather(*(request() for request in requests))

        results = asyncio.run_coroutine_threadsafe(gather(), self._client.loop.asyncio_loop)
        try:
            while not concurrent.futures.wait([results], SECONDS_PER_WAIT).done:
                if gone := {peer.address for peer in self._peers} - self._client.nthreads().keys():
                    raise StateLost(f"the worker {min(gone)} is gone")
            return results.result()
        finally:
            results.cancel()
