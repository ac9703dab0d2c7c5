import numpy as np


def fold_in(counts, topic_word, alpha, n_passes=300):
    """CVB0 for one document's row of counts, in float64."""
    words = np.flatnonzero(counts)
    phi, repeats = topic_word[:, words].T, counts[words]
    shares = phi * (alpha + repeats.sum() / len(alpha))
    shares /= shares.sum(axis=1, keepdims=True)
    for _ in range(n_passes):
        for i in range(len(words)):
            weights = (repeats @ shares - shares[i] + alpha) * phi[i]
            shares[i] = weights / weights.sum()
    return (repeats @ shares + alpha) / (repeats.sum() + alpha.sum())
