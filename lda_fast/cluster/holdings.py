"""Where a fit's documents are before they are dealt out: in the client's memory, or on workers."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any, Protocol

import numpy as np
from distributed import Client, Future
from numpy.typing import NDArray

from lda_fast._base.arrays import starts_of
from lda_fast.cluster.client import submit
from lda_fast.cluster.corpus import ClusterCorpus
from lda_fast.cluster.host import StateLost
from lda_fast.cluster.layout import in_order
from lda_fast.corpus.tokens import Tokens
from lda_fast.engines.census import Census
from lda_fast.engines.sampling import check_rows, check_whole, checked_census


class Holding(Protocol):
    census: Census

    def map[Result](self, function: Callable[[int, int, Tokens], Result]) -> list[Result]:
        """Call it on each piece, after the numbers of documents and of tokens before that."""

    def deal(
        self, cuts: NDArray[np.int64], by_length: bool, addresses: Sequence[str]
    ) -> Iterator[Future]:
        """Send each worker the documents from its cut to the next, in the sampler's order."""


class InMemory:
    def __init__(self, tokens: Tokens, client: Client) -> None:
        self.census = checked_census(tokens)
        self._tokens, self._client = replace(tokens, vocabulary=None), client

    def map[Result](self, function: Callable[[int, int, Tokens], Result]) -> list[Result]:
        return [function(0, 0, self._tokens)]

    def deal(
        self, cuts: NDArray[np.int64], by_length: bool, addresses: Sequence[str]
    ) -> Iterator[Future]:
        docs = in_order(self._tokens.doc_starts, by_length)
        for (first, last), address in zip(pairwise(cuts), addresses, strict=True):
            share = self._tokens.select(docs[first:last])
            try:
                yield self._client.scatter([share], workers=[address], hash=False)[0]
            except KeyError as error:
                raise StateLost(f"the worker {address} is gone") from error


class OnWorkers:
    def __init__(self, corpus: ClusterCorpus) -> None:
        self._corpus, self._client, surveys = corpus, corpus.client, corpus.surveys
        self._first_docs = starts_of([survey.n_docs for survey in surveys])
        self._first_tokens = starts_of([survey.n_tokens for survey in surveys])
        for piece, survey, first_doc in zip(corpus.pieces, surveys, self._first_docs, strict=False):
            if survey.weighted:
                submit(self._client, partial(check_whole, first_doc=first_doc), piece).result()
        self.census = check_rows(corpus.census)

    def map[Result](self, function: Callable[[int, int, Tokens], Result]) -> list[Result]:
        return list(self._client.gather(self.submit_each(function)))

    def submit_each(self, function: Callable[[int, int, Tokens], Any]) -> list[Future]:
        firsts = zip(self._first_docs.tolist(), self._first_tokens.tolist(), strict=True)
        return [
            submit(self._client, partial(function, *first), piece)
            for piece, first in zip(self._corpus.pieces, firsts, strict=False)
        ]

    def deal(
        self, cuts: NDArray[np.int64], by_length: bool, addresses: Sequence[str]
    ) -> Iterator[Future]:
        client, corpus = self._client, self._corpus
        own_cuts = self._cuts_by_length(cuts) if by_length else self._cuts_in_order(cuts)
        for index, address in enumerate(addresses):
            parts = [
                submit(client, partial(_part, first, last, by_length), piece)
                for piece, (first, last) in zip(
                    corpus.pieces, own_cuts[:, index : index + 2], strict=True
                )
                if first < last
            ]
            yield submit(client, partial(_joined, by_length), *parts, workers=address)

    def _cuts_in_order(self, cuts: NDArray[np.int64]) -> NDArray[np.int64]:
        """For each piece, how many of its documents come before each cut."""
        return np.asarray(np.diff(np.minimum(self._first_docs[:, None], cuts), axis=0))

    def _cuts_by_length(self, cuts: NDArray[np.int64]) -> NDArray[np.int64]:
        index, n_earlier = self.census.locate(cuts)
        counted = np.array(self.map(partial(_longer_and_equal, self.census.lengths[index])))
        n_equal = np.minimum(counted[:, 1].cumsum(axis=0), n_earlier)
        return np.asarray(counted[:, 0] + np.diff(n_equal, axis=0, prepend=0))


def _longer_and_equal(
    lengths: NDArray[np.int64], first_doc: int, first_token: int, piece: Tokens
) -> list[NDArray[np.int64]]:
    own = np.sort(np.diff(piece.doc_starts))
    n_shorter, n_no_longer = (np.searchsorted(own, lengths + more) for more in (0, 1))
    return [len(own) - n_no_longer, n_no_longer - n_shorter]


def _part(first: int, last: int, by_length: bool, piece: Tokens) -> Tokens:
    if last - first == len(piece):
        return piece
    return piece.select(in_order(piece.doc_starts, by_length)[first:last])


def _joined(by_length: bool, *parts: Tokens) -> Tokens:
    tokens = Tokens.joined(parts, parts[0].n_words)
    return tokens.select(in_order(tokens.doc_starts, True)) if by_length else tokens
