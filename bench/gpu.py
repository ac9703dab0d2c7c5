"""The GPU against this machine's cores.

python -m bench.gpu sweeps rfc_pages lines books --topics 100 1000
python -m bench.gpu fits rfc_pages --tools cuda cuda partial_gibbs tomotopy
python -m bench.gpu threads rfc_pages            # the CPU's samplers; needs no GPU
python -m bench.gpu sizes rfc_pages              # from what size the GPU pays
python -m bench.gpu transform rfc_pages --topics 100 1000

A corpus can also be one of the shapes in bench/shapes.py.
"""

import argparse
from functools import cache
from itertools import product
from time import perf_counter

import numpy as np
from scipy import sparse

from bench import corpora, scoring
from bench.jobs import Job
from bench.ours import PLAIN, run_lda_fast
from bench.peers import run_tomotopy
from bench.shapes import SHAPES, draw
from bench.tables import print_header, print_row
from lda_fast import LDA, Corpus
from lda_fast._base.threads import count_threads

N_CORES = count_threads(None)
SAMPLERS = ("gibbs", "partial_gibbs", "polya_urn")


@cache
def load(source: str) -> tuple[str, sparse.csr_array]:
    if source not in SHAPES:
        return corpora.load(source)
    words, starts = draw(source)
    counts = sparse.csr_array((np.ones(len(words), np.int32), words.copy(), starts.copy()))
    counts.sum_duplicates()
    return source, counts


def timed(call, *arguments):
    started = perf_counter()
    result = call(*arguments)
    return perf_counter() - started, result


def rates(corpus: Corpus, n_topics: int, marks: list[int], **settings) -> list[float]:
    """Millions of tokens a second between these sweeps of a plain fit."""
    times = []
    model = LDA(n_topics, n_iter=marks[-1], priors="fixed", random_state=1, **PLAIN, **settings)
    model.fit(corpus, callback=lambda step: times.append(perf_counter()))
    seconds = np.diff([times[mark - 1] for mark in marks])
    return list(corpus.n_tokens * np.diff(marks) / seconds / 1e6)


def sweeps(arguments) -> None:
    """The host waits for the card at every tenth sweep, to record the likelihood."""
    print_header("Corpus", "Tokens", "K", "Sweeps 11 to 50", "51 to 200")
    for source, n_topics in product(arguments.corpora, arguments.topics):
        name, counts = load(source)
        own = rates(Corpus.from_matrix(counts), n_topics, [10, 50, 200], device="cuda")
        print_row(name, f"{counts.sum() / 1e6:.1f}M", n_topics, *(f"{rate:,.0f}" for rate in own))


def fits(arguments) -> None:
    print_header("Corpus", "K", "Tool", "Seconds", "Perplexity", "NPMI")
    for source, n_topics, tool in product(arguments.corpora, arguments.topics, arguments.tools):
        name, counts = load(source)
        train, test = scoring.hold_out(counts)
        job = Job(train, n_topics, (arguments.sweeps,), N_CORES)
        settings = {"device": tool} if tool == "cuda" else {"method": tool}
        [fit] = run_tomotopy(job) if tool == "tomotopy" else run_lda_fast(job, **settings)
        perplexity = scoring.perplexity(fit.topic_word, fit.alpha, test)
        npmi = scoring.npmi(fit.topic_word, train)
        print_row(name, n_topics, tool, f"{fit.seconds:.2f}", f"{perplexity:.1f}", f"{npmi:.3f}")


def threads(arguments) -> None:
    print_header("Corpus", "K", "Method", *(f"{n} threads" for n in arguments.threads), "Speed-up")
    for source, n_topics, method in product(arguments.corpora, arguments.topics, arguments.methods):
        name, counts = load(source)
        corpus = Corpus.from_matrix(counts)
        own = [
            rates(corpus, n_topics, [2, 8], method=method, n_jobs=n)[0] for n in arguments.threads
        ]
        speed_up = f"{own[-1] / own[0]:.1f}"
        print_row(name, n_topics, method, *(f"{rate:,.0f}" for rate in own), speed_up)


def sizes(arguments) -> None:
    """Default fits to some of the documents. The first call has loaded CuPy."""
    print_header("K", "Tokens", "GPU, s", "CPU, s", "Perplexity, GPU / CPU")
    for source, n_topics in product(arguments.corpora, arguments.topics):
        counts = load(source)[1]
        LDA(n_topics, device="cuda", n_iter=10, priors="fixed").fit(counts[:10])
        for step in arguments.steps:
            train, test = scoring.hold_out(counts[::step])
            job = Job(train, n_topics, (None,), N_CORES)
            both = [next(run_lda_fast(job, device=device)) for device in ("cuda", "cpu")]
            scores = [f"{scoring.perplexity(fit.topic_word, fit.alpha, test):.0f}" for fit in both]
            seconds = (f"{fit.seconds:.2f}" for fit in both)
            print_row(n_topics, f"{train.sum() / 1e6:.1f}M", *seconds, " / ".join(scores))


def transform(arguments) -> None:
    print_header("Corpus", "K", "Documents", "GPU, s", "CPU, s", "Same bits")
    for source, n_topics in product(arguments.corpora, arguments.topics):
        name, counts = load(source)
        model = LDA(n_topics, device="cuda", n_iter=60, init="random", random_state=1).fit(counts)
        model.transform(counts[::10])
        for step in arguments.steps:
            batch, results = counts[::step], []
            for model.device in ("cuda", "cpu"):
                results.append(timed(model.transform, batch))
            seconds, rows = zip(*results, strict=True)
            cells = *(f"{own:.3f}" for own in seconds), np.array_equal(*rows)
            print_row(name, n_topics, f"{batch.shape[0]:,}", *cells)


def main() -> None:
    commands = {command.__name__: command for command in (sweeps, fits, threads, sizes, transform)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", choices=commands)
    parser.add_argument("corpora", nargs="+")
    parser.add_argument("--topics", nargs="+", type=int, default=[100])
    parser.add_argument("--sweeps", type=int, default=500, help="of a fit")
    parser.add_argument("--tools", nargs="+", default=["cuda", "cuda", "partial_gibbs", "tomotopy"])
    parser.add_argument("--methods", nargs="+", default=SAMPLERS)
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 4, 16])
    parser.add_argument("--steps", nargs="+", type=int, default=[100, 30, 10, 3, 1])
    arguments = parser.parse_args()
    commands[arguments.command](arguments)


if __name__ == "__main__":
    main()
