"""Find the words that belong together, and join them into one."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from lda_fast.corpus.tokens import Tokens

type Phrase = tuple[str, ...]

LEAST_NPMI = 0.5
LEAST_DOCUMENTS = 5
ROUNDS = 2  # each can double a phrase's length


def name_of(phrase: Phrase) -> str:
    return "_".join([word for word in phrase if any(map(str.isalnum, word))] or phrase)


def find_phrases(tokens: Tokens, usable: NDArray[np.bool_]) -> frozenset[Phrase]:
    """Runs of `usable` words that stand side by side far more often than by chance."""
    parts: list[Phrase | None] = [
        (word,) if is_usable else None
        for word, is_usable in zip(tokens.vocabulary or (), usable, strict=True)
    ]
    for _ in range(ROUNDS):
        pairs = _close_pairs(tokens, np.array([part is not None for part in parts], bool))
        parts += [(parts[first] or ()) + (parts[second] or ()) for first, second in pairs]
        tokens = _joined(tokens, pairs)
    return frozenset(part for part in parts if part and len(part) > 1)


def join_phrases(tokens: Tokens, phrases: Collection[Phrase]) -> Tokens:
    """From left to right, the longest phrase that fits. Their names follow the vocabulary."""
    ids = {word: w for w, word in enumerate(tokens.vocabulary or ())}
    possible = sorted(phrase for phrase in phrases if all(word in ids for word in phrase))
    joined = _joined(tokens, [[ids[word] for word in phrase] for phrase in possible])
    new_ids = np.arange(joined.n_words)
    used = np.flatnonzero(joined.word_counts()[tokens.n_words :])
    new_ids[tokens.n_words :] = -1
    new_ids[tokens.n_words + used] = [ids.setdefault(name_of(possible[p]), len(ids)) for p in used]
    return joined.renumbered(new_ids, len(ids), tuple(ids))


def _close_pairs(tokens: Tokens, usable: NDArray[np.bool_]) -> list[list[int]]:
    """By normalised pointwise mutual information (Bouma 2009)."""
    words, counts = tokens.words, tokens.word_counts()
    candidate = (usable & (counts >= LEAST_DOCUMENTS))[words]
    at = np.flatnonzero(candidate[:-1] & candidate[1:] & (words[:-1] != words[1:]))
    docs = np.searchsorted(tokens.doc_starts, at, side="right")
    inside = at + 1 < tokens.doc_starts[docs]
    at, docs = at[inside], docs[inside]
    keys = words[at].astype(np.int64) * tokens.n_words + words[at + 1]
    order = np.argsort(keys, kind="stable")
    keys, docs = keys[order], docs[order]
    distinct, together = np.unique(keys, return_counts=True)
    in_new_doc = (np.diff(keys, prepend=-1) != 0) | (np.diff(docs, prepend=-1) != 0)
    n_docs = np.unique(keys[in_new_doc], return_counts=True)[1]
    first, second = np.divmod(distinct, tokens.n_words)
    total = float(counts[usable].sum())
    npmi = np.log(together * total / counts[first] / counts[second]) / np.log(total / together)
    close = (npmi >= LEAST_NPMI) & (n_docs >= min(LEAST_DOCUMENTS, len(tokens)))
    return [[a, b] for a, b in zip(first[close].tolist(), second[close].tolist(), strict=True)]


def _joined(tokens: Tokens, phrases: list[list[int]]) -> Tokens:
    """Phrase p becomes the word n_words + p."""
    starts, lengths, numbers = _longest_matches(tokens, phrases)
    taken, free = [], 0
    for match, (start, length) in enumerate(zip(starts.tolist(), lengths.tolist(), strict=True)):
        if start >= free:
            taken.append(match)
            free = start + length
    starts, lengths = starts[taken], lengths[taken]
    words, kept = tokens.words.copy(), np.ones(len(tokens.words), bool)
    words[starts] = tokens.n_words + numbers[taken]
    for offset in range(1, lengths.max(initial=0)):
        kept[starts[lengths > offset] + offset] = False
    n_words = tokens.n_words + len(phrases)
    return replace(tokens, words=words, n_words=n_words, vocabulary=None).where(kept)


def _longest_matches(tokens: Tokens, phrases: list[list[int]]) -> tuple[NDArray[np.int64], ...]:
    """Start, length and number. Every possible start walks a trie of the phrases, all in step."""
    edges: dict[int, int] = {}  # from node * n_words + word, to a node
    ending = {}
    for number, phrase in enumerate(phrases):
        node = 0
        for word in phrase:
            node = edges.setdefault(node * tokens.n_words + word, len(edges) + 1)
        ending[node] = number
    keys = np.array([*sorted(edges), np.iinfo(np.int64).max])
    targets = np.array([edges.get(key, 0) for key in keys.tolist()])
    phrase_at = np.array([ending.get(node, -1) for node in range(len(edges) + 1)])

    opens = np.zeros(tokens.n_words, bool)
    opens[[phrase[0] for phrase in phrases]] = True
    starts = np.flatnonzero(opens[tokens.words])
    room = tokens.doc_starts[np.searchsorted(tokens.doc_starts, starts, side="right")] - starts
    lengths, numbers, nodes = np.zeros((3, len(starts)), np.int64)
    alive, length = np.arange(len(starts)), 0
    while len(alive):
        wanted = nodes[alive] * tokens.n_words + tokens.words[starts[alive] + length]
        places = np.searchsorted(keys, wanted)
        nodes[alive], length = targets[places], length + 1
        alive = alive[keys[places] == wanted]
        whole = alive[phrase_at[nodes[alive]] >= 0]
        lengths[whole], numbers[whole] = length, phrase_at[nodes[whole]]
        alive = alive[room[alive] > length]
    return tuple(array[lengths > 0] for array in (starts, lengths, numbers))
