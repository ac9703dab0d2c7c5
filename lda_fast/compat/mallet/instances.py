"""Imported documents, and the pipe that split them, in place of MALLET's InstanceList."""

import dataclasses
import io
import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any, BinaryIO, Self

import numpy as np
from numpy.typing import NDArray

from lda_fast._base.errors import UNREADABLE, check_integer
from lda_fast._base.files import writing
from lda_fast.compat.mallet import java
from lda_fast.corpus.matrix import check_vocabulary
from lda_fast.corpus.tokens import Tokens
from lda_fast.model.archive import Archive, write_archive

TOKEN_REGEX = r"\p{L}[\p{L}\p{P}]+\p{L}"
FORMAT, FORMAT_VERSION = "lda_fast instances", 1
STANDARD = Path("-")  # input or output
JAVA_SERIALIZATION = b"\xac\xed\x00\x05"


def standard_stop_words() -> frozenset[str]:
    """MALLET's English list, which comes from Salton's SMART system."""
    return frozenset(files(__package__).joinpath("smart.txt").read_text("utf-8").split())


def output(path: Path) -> AbstractContextManager[BinaryIO]:
    return nullcontext(sys.stdout.buffer) if path == STANDARD else writing(path)


def first_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(len(JAVA_SERIALIZATION))


def refuse_java(path: Path, content: bytes) -> None:
    if content.startswith(JAVA_SERIALIZATION):
        raise ValueError(
            f"{path} was written by MALLET itself, in Java's own format. Import the texts again "
            "with this program; a trained model comes across by --output-state and --input-state"
        )


@dataclass(frozen=True)
class Pipe:
    token_regex: str = TOKEN_REGEX
    preserve_case: bool = False
    skip_header: bool = False
    stop_words: tuple[str, ...] = ()  # matched by a word in lower case
    stop_patterns: tuple[str, ...] = ()

    def split(self, texts: Iterable[str], known: tuple[str, ...]) -> Tokens:
        """The `known` words keep their ids, and the others follow as they first appear."""
        tokens = Tokens.from_strings(self._words(texts))
        stopped, patterns = set(self.stop_words), list(map(java.pattern, self.stop_patterns))
        ids = {word: w for w, word in enumerate(known)}
        new_ids = [
            -1
            if word.lower() in stopped or any(own.fullmatch(word) for own in patterns) or not word
            else ids.setdefault(word, len(ids))
            for word in tokens.vocabulary or ()
        ]
        return tokens.renumbered(np.array(new_ids, np.int64), len(ids), tuple(ids))

    def _words(self, texts: Iterable[str]) -> Iterator[Iterable[str]]:
        pattern = java.pattern(self.token_regex)
        for text in texts:
            if self.skip_header:
                text = text.split("\n\n", 1)[-1]
            text = text if self.preserve_case else text.lower()
            yield (
                [m[0] for m in pattern.finditer(text)] if pattern.groups else pattern.findall(text)
            )


@dataclass(frozen=True, eq=False)
class Instances:
    tokens: Tokens
    names: list[str]
    sources: list[str] | None  # the files, after import-dir
    pipe: Pipe

    @classmethod
    def numbered(cls, tokens: Tokens, pipe: Pipe) -> Self:
        return cls(tokens, list(map(str, range(len(tokens)))), None, pipe)

    @property
    def vocabulary(self) -> tuple[str, ...]:
        return self.tokens.vocabulary or ()

    def save(self, path: Path, **more: NDArray[Any]) -> None:
        meta = {
            "format": FORMAT,
            "format_version": FORMAT_VERSION,
            "vocabulary": self.vocabulary,
            "names": self.names,
            "sources": self.sources,
            "pipe": dataclasses.asdict(self.pipe),
        }
        arrays: dict[str, NDArray[Any]] = {
            "words": self.tokens.words,
            "doc_starts": self.tokens.doc_starts,
            **more,
        }
        write_archive(content := io.BytesIO(), meta, arrays)
        with output(path) as file:
            file.write(content.getbuffer())

    @classmethod
    def load(cls, path: Path) -> tuple[Self, dict[str, NDArray[Any]]]:
        """Also any further arrays that were saved with them."""
        content = sys.stdin.buffer.read() if path == STANDARD else path.read_bytes()
        refuse_java(path, content)
        try:
            return cls._from(Archive(io.BytesIO(content)))
        except UNREADABLE as error:
            raise ValueError(
                f"{path} is damaged, or not a file of import-file or import-dir: {error}"
            ) from error

    @classmethod
    def _from(cls, archive: Archive) -> tuple[Self, dict[str, NDArray[Any]]]:
        meta = archive.meta()
        if meta["format"] != FORMAT:
            raise ValueError("it is of another kind")
        check_integer("its format_version", meta["format_version"], 1, FORMAT_VERSION)
        arrays, vocabulary = archive.arrays(), check_vocabulary(meta["vocabulary"])
        words = arrays.pop("words").astype(np.int32, casting="equiv").ravel()
        starts = arrays.pop("doc_starts").astype(np.int64, casting="equiv")
        tokens = Tokens(words, starts, len(vocabulary), vocabulary)
        names, sources = meta["names"], meta["sources"]
        if not len(tokens) == len(names) == len(sources or names):
            raise ValueError("its documents and their names do not agree")
        lists = {name: tuple(meta["pipe"][name]) for name in ("stop_words", "stop_patterns")}
        return cls(tokens, names, sources, Pipe(**meta["pipe"] | lists)), arrays
