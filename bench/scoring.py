"""One plain NumPy scorer for every tool, from its topic-word matrix and alpha."""

import numpy as np
from scipy import sparse

MOST_SCORED_DOCS = 3000
FOLD_IN_STEPS = 50


def hold_out(counts: sparse.csr_array) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Split off 10% of the documents, and drop the words that training never sees."""
    order = np.random.default_rng(0).permutation(counts.shape[0])
    n_test = counts.shape[0] // 10
    train, test = counts[np.sort(order[n_test:])], counts[order[:n_test]]
    seen = np.flatnonzero(train.sum(axis=0))
    return train[:, seen], test[:, seen]


def documents(counts: sparse.csr_array) -> list[np.ndarray]:
    """Each document's word ids, one per token."""
    ends = np.cumsum(counts.sum(axis=1))
    return np.split(np.repeat(counts.indices, counts.data), ends[:-1])


def perplexity(topic_word: np.ndarray, alpha: np.ndarray, test: sparse.csr_array) -> float:
    """Document completion: infer proportions on half of the tokens and score the rest."""
    word_topic = np.ascontiguousarray(topic_word.T, dtype=np.float64)
    rng = np.random.default_rng(0)
    n_docs = max(MOST_SCORED_DOCS, int(100_000 * test.shape[0] / test.sum()))
    log_likelihood, n_scored = 0.0, 0
    for words in documents(test[:n_docs]):
        seen, scored = np.array_split(rng.permutation(words), 2)
        seen, repeats = np.unique(seen, return_counts=True)
        likelihood = word_topic[seen]
        theta = alpha + 1.0
        for _ in range(FOLD_IN_STEPS):
            theta = alpha + theta * ((repeats / (likelihood @ theta)) @ likelihood)
        log_likelihood += np.log(word_topic[scored] @ (theta / theta.sum())).sum()
        n_scored += len(scored)
    return float(np.exp(-log_likelihood / n_scored))


def npmi(topic_word: np.ndarray, counts: sparse.csr_array, n_words: int = 10) -> float:
    """Mean NPMI of each topic's top words, by shared documents; -1 where there is none."""
    present = sparse.csc_array(counts > 0, dtype=np.float64)
    pairs = np.triu_indices(n_words, 1)
    scores = []
    for topic in topic_word:
        columns = present[:, np.argpartition(-topic, n_words)[:n_words]]
        share = (columns.T @ columns).toarray() / counts.shape[0]
        joint, chance = share[pairs], np.outer(share.diagonal(), share.diagonal())[pairs]
        with np.errstate(divide="ignore", invalid="ignore"):
            scores.append(np.where(joint > 0, np.log(joint / chance) / -np.log(joint), -1))
    return float(np.nanmean(scores))
