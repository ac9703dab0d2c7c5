"""The built-in way to find the words of a text.

A kernel cuts the texts into chunks at ASCII spaces and punctuation, and numbers the distinct ones.
The regular expression for a word then runs once for each of those, and not for each token.
"""

import html
import re
import secrets
import string
import unicodedata
from array import array
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from html.entities import html5
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lda_fast._base.isa import kernels
from lda_fast.corpus.tokens import Tokens

# A letter, then at least one more letter, mark, digit or joiner. The t of "don't" stays attached.
WORD = r"(?<![\p{L}\p{M}\p{N}])\p{L}[\p{L}\p{M}\p{N}\u200c\u200d]+(?:'t\b)?"
# All that can stand between two words, but for the spaces and dashes that a phrase may span.
FILLER = r"[\p{L}\p{M}\p{N}]+|[^\s_-]"
TAG = r"""</?[a-z][a-z0-9]*(?:\s+[a-z-]+=(?:"[^"<>]*"|'[^'<>]*'|[^\s"'<>]+))*\s*/?>"""
ENTITY = re.compile(r"&(#?\w{1,32};)")
ADDRESS = r"(?:https?://|\bwww\.)[^\s<>]+"

_SOUTH_EAST = r"\p{Khmer}\p{Lao}\p{Myanmar}\p{Thai}"
_KATAKANA = r"\p{Katakana}\u30fc"
UNSPACED = rf"\p{{Han}}\p{{Hiragana}}{_KATAKANA}{_SOUTH_EAST}"
# Longer than nearly any word of these scripts, which are written without spaces.
CLAUSE = rf"[\p{{Han}}\p{{Hiragana}}]{{5}}|[{_SOUTH_EAST}]{{13}}"
# Hiragana mostly spells endings and particles, so it is left out.
SCRIPT_RUN = rf"(\p{{Han}}+|[{_SOUTH_EAST}]+)|[{_KATAKANA}]{{2,}}|[^{UNSPACED}]{{2,}}"

END = b"\xff"  # of a document; never part of UTF-8
BYTES_PER_CALL = 1 << 20


@cache
def compiled(pattern: str) -> Any:
    import regex

    try:
        return regex.compile(pattern)
    except regex.error as error:
        raise ValueError(f"{pattern!r} is not a regular expression: {error}") from error


def normalized(text: str) -> str:
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFKC", text).lower().replace("’", "'")


def decoded(text: str) -> str:
    """Only HTML entities that are whole: R&D&regional has none."""
    return ENTITY.sub(_entity, text) if "&" in text else text


def _entity(found: re.Match[str]) -> str:
    return html.unescape(found[0]) if found[1][0] == "#" else html5.get(found[1], found[0])


def cleaned(text: str) -> str:
    """Normalised, and without web addresses and HTML tags."""
    text = normalized(text)
    if "://" in text or "www." in text:
        return str(compiled(f"{ADDRESS}|{TAG}").sub(" ", text))
    return str(compiled(TAG).sub(" ", text)) if "<" in text else text


def spelled(chunks: Sequence[str], fillers: bool) -> Tokens:
    """The words of each chunk, and on request the numbers, letters and signs among them."""
    find = compiled(f"{WORD}|{FILLER}" if fillers else WORD).findall
    words: list[str] = []
    starts = array("q", [0])
    for chunk in chunks:
        if len(chunk) > 1 and chunk.isascii() and chunk.isalpha():
            words.append(chunk)
        else:
            words += find(chunk)
        starts.append(len(words))
    flat = Tokens.from_strings([words])
    return Tokens(flat.words, np.array(starts, np.int64), flat.n_words, flat.vocabulary)


def is_word(token: str) -> bool:
    return bool(compiled(WORD).fullmatch(token))


def cut_clause(clause: str) -> list[str]:
    """Overlapping pairs of characters, which stand in for words where no dictionary is at hand."""
    words = []
    for run in compiled(SCRIPT_RUN).finditer(clause):
        letters = compiled(r"\X").findall(run[0]) if run[1] else [run[0]]
        words += ["".join(letters[i : i + 2]) for i in range(max(len(letters) - 1, 1))]
    return words


def chunked(texts: Iterable[str], fillers: bool) -> Tokens:
    """The chunks of cleaned texts. With `fillers`, each ASCII sign is one too."""
    table = _ChunkTable(fillers)
    parts, starts = [np.zeros(0, np.int32)], [np.zeros(1, np.int64)]
    for batch in _batches(texts):
        ids = table.number(batch)
        starts.append(starts[-1][-1] + 1 + (ids == 0).nonzero()[0])
        parts.append(ids)
    chunks = ("", *table.chunks()[len(END) + 1 :].decode(errors="surrogatepass").split(" ")[:-1])
    return Tokens(np.concatenate(parts), np.concatenate(starts), len(chunks), chunks)


def _batches(texts: Iterable[str]) -> Iterator[bytes]:
    batch, size = [], 0
    for text in texts:
        batch.append(text.encode(errors="surrogatepass"))
        size += len(text) + 1
        if size >= BYTES_PER_CALL:
            yield END.join(batch)
            batch, size = [], 0
    if batch:
        yield END.join(batch)


@cache
def _byte_classes(fillers: bool) -> NDArray[np.uint8]:
    classes = np.full(256, kernels.BETWEEN, np.uint8)
    classes[list(string.punctuation.encode())] = kernels.ALONE if fillers else kernels.BETWEEN
    classes[list(f"{string.ascii_letters}{string.digits}_'".encode())] = kernels.INSIDE
    classes[128:] = kernels.INSIDE
    classes[END[0]] = kernels.ALONE
    return classes


class _ChunkTable:
    """The arrays of _kernels/chunks.pxd. Chunk 0 is END."""

    def __init__(self, fillers: bool) -> None:
        self._classes, self._key = _byte_classes(fillers), secrets.randbits(64) | 1
        self._store = np.empty(0, np.uint8)
        self._start(1024, b"")

    def chunks(self) -> bytes:
        """Each with a space after it."""
        return self._store[: self._starts[self._n_chunks]].tobytes()

    def _start(self, n_slots: int, chunks: bytes) -> None:
        self._slots = np.zeros((n_slots, 2), np.uint64)
        self._starts, self._n_chunks = np.zeros(n_slots // 2 + 1, np.int64), 0
        self.number(chunks)

    def number(self, text: bytes) -> NDArray[np.int32]:
        """The ids of the text's chunks, and then END's."""
        end, at, n_ids = len(text) + len(END), 0, 0
        text, ids = text + END + bytes(kernels.TEXT_PADDING), np.empty(end, np.int32)
        while at < end:
            if self._n_chunks == len(self._slots) // 2:
                self._start(4 * len(self._slots), self.chunks())
            if len(self._store) < (room := self._starts[self._n_chunks] + 2 * (end - at)):
                self._store = np.concatenate([self._store, np.zeros(room, np.uint8)])
            table = (self._slots, self._key, self._store, self._starts, self._n_chunks)
            at, n_new, self._n_chunks = kernels.number_chunks(
                text, at, self._classes, *table, ids[n_ids:]
            )
            n_ids += n_new
        return ids[:n_ids].copy()
