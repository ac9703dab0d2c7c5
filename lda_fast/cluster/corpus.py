"""The ClusterCorpus: a corpus that is kept on the workers."""

import copy
import hashlib
import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, NoReturn

import dask
import numpy as np
from distributed import Client, Future
from numpy.typing import NDArray

from lda_fast._base.errors import warn
from lda_fast.cluster.client import (
    check_client,
    each,
    held,
    prepare_workers,
    submit,
    summed,
    wait_for_workers,
)
from lda_fast.cluster.pieces import Reader, Survey, Tally, numbered, unchanged, words_kept
from lda_fast.cluster.sources import partitions_of
from lda_fast.corpus import Corpus, Tokenizer
from lda_fast.corpus.coerce import is_anndata
from lda_fast.corpus.lexicon import Numbering, warn_of_unknown_words
from lda_fast.corpus.matrix import check_vocabulary
from lda_fast.corpus.preparation import Preparation
from lda_fast.corpus.tokens import Tokens
from lda_fast.engines.census import Census
from lda_fast.model import Model

READING = ("text_column", "format", "encoding", "header", "sheet")


class ClusterCorpus:
    """Documents that the workers of a Dask cluster read and keep, and no one process holds.

    They get the words and ids that one `Corpus` of them all would have. Ids and other columns
    are not kept.

    Parameters
    ----------
    source : paths, a Dask collection, or a list of futures or delayed values
        A path is of a file that `read` takes, or is a pattern such as "parts/*.csv", whose files
        count in the order of their names. Every worker must see them. A collection is a bag of
        strings or of lists of tokens, a series of strings, a data frame, an array of counts, or
        AnnData that holds one. A future or delayed value is some documents as `fit` takes them.
    client : dask.distributed.Client
    vocabulary : sequence of str, or path, optional
        The words of the counts' columns; for files, a file of them.
    **options
        Those of `read`, but not `id_column`; and `phrases` must be a list.
    """

    on_cluster = True
    vocabulary: tuple[str, ...] | None
    tokenizer: Tokenizer | None
    n_words: int

    def __init__(self, source: Any, client: Client, vocabulary: Any = None, **options: Any) -> None:
        reading = {name: options.pop(name) for name in READING if name in options}
        preparation = Preparation.of(options, "ClusterCorpus")
        self._open(source, client, preparation, reading, vocabulary)
        reader, pieces = self._read()
        tally = summed(client, each(client, Tally.of, pieces))
        words = submit(client, words_kept, tally, reader).result()
        self.tokenizer = None
        if words.text_columns is not None:
            noted = {"too_common": words.too_common, "text_columns": words.text_columns}
            self.tokenizer = replace(preparation.tokenizer, **noted)
        self._number(pieces, words.n_words, words.vocabulary)

    @classmethod
    def read_for(cls, model: Model, data: Any, client: Client, quiet: bool) -> "ClusterCorpus":
        """A source or a corpus in a model's words. Text is split by the model's tokenizer."""
        tokenizer, n_words, vocabulary = model.tokenizer, model.n_words, model.vocabulary
        if isinstance(data, cls):
            split_alike = not (tokenizer and data.tokenizer) or tokenizer.splits_as(data.tokenizer)
            if split_alike and (data.n_words, data.vocabulary) == (n_words, vocabulary):
                return data
            corpus = copy.copy(data)
            vars(corpus).pop("census", None)
            if tokenizer:
                preparation = replace(data._reader.preparation, tokenizer=tokenizer)
                corpus._reader = replace(data._reader, preparation=preparation)
        else:
            corpus = cls.__new__(cls)
            corpus._open(data, client, Preparation(tokenizer or Tokenizer()), {}, None)
        corpus.tokenizer = tokenizer
        corpus._number(corpus._read()[1], n_words, vocabulary)
        if not quiet:
            warn_of_unknown_words(corpus.n_tokens, sum(s.n_read for s in corpus.surveys))
        return corpus

    def _open(
        self,
        source: Any,
        client: Client,
        preparation: Preparation,
        reading: Mapping[str, Any],
        vocabulary: Any,
    ) -> None:
        self.client = check_client(client)
        wait_for_workers(client)
        prepare_workers(client)
        if is_anndata(source):
            source, vocabulary = source.X, source.var_names if vocabulary is None else vocabulary
        if isinstance(vocabulary, str | os.PathLike):
            reading, vocabulary = {**reading, "vocabulary": os.path.abspath(vocabulary)}, None  # noqa: PTH100
        names = None if vocabulary is None else check_vocabulary(vocabulary)
        self._reader = Reader(preparation, reading, names)
        self._partitions = partitions_of(source, client)

    def _read(self) -> tuple[Future, list[Future]]:
        reader, read = held(self.client, self._reader), dask.delayed(Reader.piece)
        return reader, self.client.compute([read(reader, *p) for p in enumerate(self._partitions)])

    def _number(
        self, pieces: list[Future], n_words: int, vocabulary: tuple[str, ...] | None
    ) -> None:
        client, self.n_words, self.vocabulary = self.client, n_words, vocabulary
        pieces_in_ids = each(client, numbered, pieces, held(client, Numbering(n_words, vocabulary)))
        surveys = [submit(client, Survey.of, *p) for p in zip(pieces, pieces_in_ids, strict=True)]
        pieces.clear()  # so that each is freed as soon as it is numbered
        self.surveys: list[Survey] = client.gather(surveys)
        self._pieces = [
            submit(client, partial(unchanged, fingerprint=survey.fingerprint), piece)
            for piece, survey in zip(pieces_in_ids, self.surveys, strict=True)
        ]
        for message in dict.fromkeys(m for survey in self.surveys for m in survey.warnings):
            warn(message)

    def __reduce_ex__(self, protocol: Any) -> NoReturn:
        raise TypeError("a ClusterCorpus cannot be pickled: its documents are on the workers")

    def __copy__(self) -> "ClusterCorpus":
        corpus = type(self).__new__(type(self))
        vars(corpus).update(vars(self))
        return corpus

    def __len__(self) -> int:
        return sum(survey.n_docs for survey in self.surveys)

    def __repr__(self) -> str:
        return (
            f"<ClusterCorpus of {len(self):,} documents, {self.n_words:,} words, "
            f"{self.n_tokens:,} tokens>"
        )

    @property
    def pieces(self) -> list[Future]:
        """For each partition, the future of its word ids."""
        check_client(self.client)
        if any(piece.cancelled() for piece in self._pieces):
            raise ValueError(
                "the cluster has lost these documents, through a restart or with scattered data; "
                "make the ClusterCorpus again"
            )
        return self._pieces

    @property
    def n_tokens(self) -> int:
        return sum(survey.n_tokens for survey in self.surveys)

    @property
    def n_empty(self) -> int:
        """The number of documents that have no words."""
        return sum(survey.n_empty for survey in self.surveys)

    @property
    def total_weight(self) -> float:
        """The number of tokens, since only whole counts can be fitted."""
        return self.n_tokens

    @property
    def fingerprint(self) -> str:
        """A digest of the word ids, which also depends on how they are partitioned."""
        return hashlib.sha256("".join(s.fingerprint for s in self.surveys).encode()).hexdigest()

    @property
    def doc_lengths(self) -> NDArray[np.int64]:
        """The number of tokens in each document, fetched from the workers."""
        return np.concatenate(self.client.gather(each(self.client, _lengths, self.pieces)))

    @cached_property
    def census(self) -> Census:
        census: Census = summed(self.client, each(self.client, Census.of, self.pieces)).result()
        return census

    def word_totals(self) -> NDArray[np.float64]:
        return self.census.word_counts.astype(np.float64)

    def blocks(self) -> Iterator[Corpus]:
        """The documents in order, fetched a partition at a time."""
        for piece in self.pieces:
            tokens = replace(piece.result(), vocabulary=self.vocabulary)
            yield Corpus(tokens, tokenizer=self.tokenizer)


def _lengths(tokens: Tokens) -> NDArray[np.int64]:
    return np.diff(tokens.doc_starts)
