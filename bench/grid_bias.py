"""How far the grid's held-out perplexity is from the exact sampler's, over several seeds.

python -m bench.grid_bias wordnet --topics 50 --seeds 6
"""

import argparse
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scipy.stats import sem

from bench import corpora, scoring
from bench.jobs import Job
from bench.ours import PLAIN, run_lda_fast
from bench.tables import print_header, print_row


def compare(source: str, n_topics: int, n_seeds: int, n_sweeps: int) -> None:
    name, counts = corpora.load(source)
    train, test = scoring.hold_out(counts)

    def perplexity(seed: int, exact: bool) -> float:
        job = Job(train, n_topics, (n_sweeps,), learn_priors=False, seed=seed)
        [fit] = run_lda_fast(job, exact=exact, **PLAIN)
        return scoring.perplexity(fit.topic_word, fit.alpha, test)

    with ThreadPoolExecutor() as pool:
        grid, exact = (
            np.array(list(pool.map(perplexity, range(n_seeds), [exact] * n_seeds)))
            for exact in (False, True)
        )
    gap, error = grid.mean() / exact.mean() - 1, np.hypot(sem(grid), sem(exact)) / exact.mean()
    means = f"{grid.mean():.0f}", f"{exact.mean():.0f}"
    print_row(name, n_topics, *means, f"{gap:+.2%} ± {error:.2%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+")
    parser.add_argument("--topics", nargs="+", type=int, default=[50, 500])
    parser.add_argument("--seeds", type=int, default=6)
    parser.add_argument("--sweeps", type=int, default=200)
    arguments = parser.parse_args()
    print_header("Corpus", "K", "Grid", "Exact", "Gap ± standard error")
    for source in arguments.corpora:
        for n_topics in arguments.topics:
            compare(source, n_topics, arguments.seeds, arguments.sweeps)


if __name__ == "__main__":
    main()
