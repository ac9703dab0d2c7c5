"""A Dask cluster on this machine's loopback: its speed, its traffic and its memory. Linux only.

python -m bench.cluster speed rfc_pages
python -m bench.cluster traffic rfc_pages --workers 2 4 8 16
python -m bench.cluster memory rfc_pages --copies 1 10 --workers 2 4
python -m bench.cluster start rfc_pages
"""

import argparse
import multiprocessing
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from queue import Queue
from unittest import mock

import numpy as np
import psutil
from distributed import Client
from scipy import sparse

from bench import corpora, scoring
from bench.memory import resident_bytes
from bench.tables import print_header, print_row
from lda_fast import LDA, Corpus
from lda_fast.cluster import ClusterCorpus, beginning

METHODS = ("gibbs", "partial_gibbs", "polya_urn")
PLAIN = {"init": "random", "priors": "fixed", "average": False, "random_state": 0}
N_FILES = 10


def cluster(n_workers: int) -> Client:
    return Client(
        n_workers=n_workers, threads_per_worker=1, memory_limit=0, dashboard_address="127.0.0.1:0"
    )


def write_files(counts, folder: str) -> list[Path]:
    paths = [Path(folder, f"{i}.npz") for i in range(N_FILES)]
    for path, rows in zip(paths, np.array_split(np.arange(counts.shape[0]), N_FILES), strict=True):
        sparse.save_npz(path, counts[rows], compressed=False)
    return paths


def per_sweep(model: LDA, data, gauge) -> np.ndarray:
    readings = []
    model.fit(data, callback=lambda _: readings.append(gauge()))
    return np.diff(readings, axis=0)


def seconds(call) -> float:
    started = time.perf_counter()
    call()
    return time.perf_counter() - started


@contextmanager
def sweeping(model: LDA, data):
    """A function that lets the fit make its next sweep, and waits for it."""
    orders, done = Queue(), Queue()

    def pause(_) -> bool:
        done.put(None)
        return orders.get()

    def sweep() -> None:
        orders.put(False)
        done.get()

    with ThreadPoolExecutor(1) as pool:
        pool.submit(model.fit, data, callback=pause).add_done_callback(done.put)
        if ended := done.get():
            ended.result()
        try:
            yield sweep
        finally:
            orders.put(True)


def speed(counts, arguments) -> None:
    """Threads and workers take turns, and a share is the median of the turns' ratios."""
    corpus, n_topics = Corpus.from_matrix(counts), arguments.topics

    def compare(name, repeats, calls) -> None:
        times = np.array([list(map(seconds, calls)) for _ in range(repeats)])
        share = np.median(times[:, 0] / times[:, 1])
        print_row(method, name, *(f"{t:.3g}" for t in np.median(times, axis=0)), f"{share:.0%}")

    def fit(side) -> None:
        models.append(LDA(n_topics, method=method, random_state=0, **side).fit(corpus))

    print_header("Method", "What", "Two threads, s", "Two workers, s", "Share of the speed")
    with cluster(2) as client:
        sides = ({"n_jobs": 2}, {"client": client})
        for method in arguments.methods:
            models = [LDA(n_topics, method=method, n_iter=10**6, **PLAIN, **side) for side in sides]
            with sweeping(models[0], corpus) as local, sweeping(models[1], corpus) as remote:
                compare("A sweep", arguments.sweeps, (local, remote))
            if method in arguments.fits:
                compare("The default fit", 1, [partial(fit, side) for side in sides])
                assert np.array_equal(models[-2].doc_topic_, models[-1].doc_topic_)
                tenth = corpus[::10]
                compare("transform", 5, [partial(m.transform, tenth) for m in models[-2:]])


def traffic(counts, arguments) -> None:
    """The scheduler is in this process, with the client. The processor times are of both."""
    corpus = Corpus.from_matrix(counts)
    topics = LDA(arguments.topics, n_iter=10, random_state=0).fit(corpus).token_topics_
    topics = np.concatenate(topics)

    def gauge() -> tuple[float, float]:
        return psutil.net_io_counters(pernic=True)["lo"].bytes_sent, time.process_time()

    print_header("Method", "Workers", "MB a sweep", "For each worker", "Scheduling, ms a sweep")
    for n_workers in arguments.workers:
        with cluster(n_workers) as client:
            for method in arguments.methods:
                settings = PLAIN | {"init": topics, "method": method, "client": client}
                model = LDA(arguments.topics, n_iter=7, **settings)
                n_bytes, cpu = np.median(per_sweep(model, corpus, gauge), axis=0)
                megabytes = (f"{n_bytes / 1e6 / n:.1f}" for n in (1, n_workers))
                print_row(method, n_workers, *megabytes, f"{cpu * 1e3:.0f}")


def peak_of_fit(address: str, paths: list[Path], n_topics: int, method: str, folder: str) -> int:
    """In a process of its own. It includes a checkpoint, and resuming from that."""
    with Client(address) as client:
        corpus, checkpoint = ClusterCorpus(paths, client), Path(folder, "checkpoint")
        model = LDA(n_topics, method=method, n_iter=2, client=client, random_state=0)
        model.fit(corpus, checkpoint=checkpoint)
        LDA.load(checkpoint).resume(corpus, n_iter=3)
    return resident_bytes("VmHWM")


def memory(counts, arguments) -> None:
    print_header("Method", "Tokens", "Workers", "Client, MB", "A worker, MB", "Bytes a token")
    with tempfile.TemporaryDirectory() as folder:
        paths = write_files(counts, folder)
        runs = [
            (m, c, w)
            for m in arguments.methods
            for c in arguments.copies
            for w in arguments.workers
        ]
        for method, n_copies, n_workers in runs:
            spawning = multiprocessing.get_context("spawn")
            with cluster(n_workers) as client, ProcessPoolExecutor(1, spawning) as pool:
                idle = max(client.run(resident_bytes, "VmRSS").values())
                job = (client.scheduler.address, paths * n_copies, arguments.topics, method, folder)
                own = pool.submit(peak_of_fit, *job).result()
                worker = max(client.run(resident_bytes, "VmHWM").values())
            n_tokens = int(counts.data.sum()) * n_copies
            megabytes = (f"{n_bytes / 1e6:,.0f}" for n_bytes in (own, worker))
            per_token = (worker - idle) / (n_tokens / n_workers)
            print_row(method, f"{n_tokens / 1e6:.0f}M", n_workers, *megabytes, f"{per_token:.0f}")


def start(counts, arguments) -> None:
    """What a warm start from a sample is worth, on a corpus that would not need one."""
    train, test = scoring.hold_out(counts)
    print_header("The start is from", "Seconds", "Sweeps", "Perplexity")
    with tempfile.TemporaryDirectory() as folder, cluster(2) as client:
        corpus = ClusterCorpus(write_files(train, folder), client)
        for name, share in (("All", 1), ("A tenth", 0.1), ("None", 1e-12)):
            model = LDA(arguments.topics, client=client, random_state=0)
            with mock.patch.object(beginning, "SAMPLE", share * corpus.n_tokens):
                taken = seconds(lambda: model.fit(corpus))  # noqa: B023
            perplexity = scoring.perplexity(model.topic_word_, model.alpha_, test)
            print_row(name, f"{taken:.0f}", model.n_iter_, f"{perplexity:.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    measures = {measure.__name__: measure for measure in (speed, traffic, memory, start)}
    parser.add_argument("measure", choices=measures)
    parser.add_argument("corpus")
    parser.add_argument("--topics", type=int, default=100)
    parser.add_argument("--methods", nargs="+", default=METHODS)
    parser.add_argument("--workers", nargs="+", type=int, default=[2])
    parser.add_argument("--copies", nargs="+", type=int, default=[1, 10])
    parser.add_argument("--sweeps", type=int, default=30)
    parser.add_argument("--fits", nargs="*", default=["gibbs"], help="methods to fit in full")
    arguments = parser.parse_args()
    measures[arguments.measure](corpora.load(arguments.corpus)[1], arguments)


if __name__ == "__main__":
    main()
