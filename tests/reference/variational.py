"""Plain float64 twins of the variational kernels. Tables are words (or documents) by topics."""

import numpy as np
from scipy.special import digamma

IN_FLIGHT, SHORT_DOCUMENT = 4, 16


def normalized(weights):
    return weights / weights.sum(axis=-1, keepdims=True)


def exp_digamma(x):
    """With the kernels' cut-off for tiny arguments."""
    return np.exp(digamma(x + 3) - np.minimum(1 / x + 1 / (x + 1) + 1 / (x + 2), 28))


def cvb0_pass(docs, words, counts, shares, alpha, beta, n_words):
    """Update the pairs' shares in place, in turn. Returns the leave-one-out log-likelihood."""
    log_likelihood = 0
    for i, (d, w, count) in enumerate(zip(docs, words, counts, strict=True)):
        own, weighted = min(count, 1) * shares[i], counts[:, None] * shares
        theta = weighted[docs == d].sum(axis=0) - own + alpha
        phi = weighted[words == w].sum(axis=0) - own + beta
        phi /= weighted.sum(axis=0) - own + beta * n_words
        log_likelihood += count * np.log(normalized(theta) @ phi)
        shares[i] = normalized(theta * phi)
    return log_likelihood


def settle(counts, factors, alpha, n_passes, mean_field):
    """One document's shares, and each word's leave-one-out probability."""
    shares = normalized(factors * (counts.sum() / len(alpha) + alpha))
    n_together = len(counts) // IN_FLIGHT * IN_FLIGHT if len(counts) >= SHORT_DOCUMENT else 0
    groups = [np.arange(i, i + IN_FLIGHT) for i in range(0, n_together, IN_FLIGHT)]
    groups += [[i] for i in range(n_together, len(counts))]
    fits = np.ones(len(counts))
    for _ in range(n_passes):
        before = counts @ shares
        if mean_field:
            shares = normalized(factors * exp_digamma(before + alpha))
        for group in () if mean_field else groups:
            theta = counts @ shares - np.minimum(counts[group], 1)[:, None] * shares[group] + alpha
            fits[group] = (normalized(theta) * factors[group]).sum(axis=1)
            shares[group] = normalized(theta * factors[group])
        if np.abs(counts @ shares - before).sum() <= counts.sum() / 1000:
            break
    return shares, fits


class Minibatch:
    """SDM, SCVB0, SVB and VB on a dense matrix of counts."""

    def __init__(self, method, matrix, table):
        self.method, self.matrix, self.table = method, matrix, table.astype(np.float64)
        self.clocks, self.n_batches = np.zeros(matrix.shape[1]), 0

    def factors(self, beta):
        table, name = self.table, self.method.name
        totals = table.sum(axis=0) + beta * len(table)
        if name in ("vb", "svb"):
            return exp_digamma(table + beta) / exp_digamma(totals)
        if name == "sdm":
            table = table * (1 - 1 / np.maximum(self.matrix.sum(axis=0), 1))[:, None]
        return (table + beta) / totals

    def step(self, docs, alpha, beta):
        """Learn from one batch. Returns its leave-one-out log-likelihood."""
        method, factors = self.method, self.factors(beta)
        sums, log_likelihood = np.zeros_like(self.table), 0
        for row in self.matrix[docs]:
            words = np.flatnonzero(row)
            shares, fits = settle(
                row[words], factors[words], alpha, method.doc_passes, method.name in ("vb", "svb")
            )
            sums[words] += row[words, None] * shares
            log_likelihood += row[words] @ np.log(fits)
        seen, totals = self.matrix[docs].sum(axis=0), self.matrix.sum(axis=0)
        if method.name == "vb":
            self.table = sums
        elif method.name == "sdm":
            for w in np.flatnonzero(seen):
                step = max((method.offset + self.clocks[w]) ** -method.decay, seen[w] / totals[w])
                self.table[w] += step * (totals[w] * sums[w] / seen[w] - self.table[w])
                self.clocks[w] += 1
        else:
            step = getattr(method, "rate", 1) * (method.offset + self.n_batches) ** -method.decay
            self.table += min(step, 1) * (sums * totals.sum() / seen.sum() - self.table)
            self.n_batches += 1
        return log_likelihood


def expected_tables(rows, counts, shares, n_rows, prior):
    """For each topic, the sum over rows of P * (digamma(prior + n / P) - digamma(prior)).

    The digamma is interpolated between whole counts.
    """
    expected, absent = np.zeros((n_rows, shares.shape[1])), np.ones((n_rows, shares.shape[1]))
    np.add.at(expected, rows, counts[:, None] * shares)
    fraction = (counts % 1)[:, None]
    np.multiply.at(absent, rows, (1 - shares) ** (counts // 1)[:, None] * (1 - fraction * shares))
    whole = np.arange(expected.max() + 3)
    mean = expected / np.maximum(1 - absent, 1e-300)
    gain = np.interp(np.maximum(mean, 1), whole, digamma(prior + whole) - digamma(prior))
    return ((1 - absent) * gain).sum(axis=0)
