"""Run the other tools.

A peer's time is its passes alone: converting the input, starting the JVM and drawing the
first topics are all left out.
"""

import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from scipy import sparse

from bench.jobs import Fit, Job
from bench.scoring import documents

OPTIMIZE_INTERVAL = 10


def word_lists(job: Job) -> list[list[str]]:
    """The documents as tokens, each word named by its column."""
    names = np.arange(job.counts.shape[1]).astype(str).astype(object)
    return [names[words].tolist() for words in documents(job.counts)]


def in_column_order(topic_word: np.ndarray, names: list[str]) -> np.ndarray:
    return np.asarray(topic_word)[:, np.argsort([int(name) for name in names])]


def run_tomotopy(job: Job) -> Iterator[Fit]:
    import tomotopy

    model = tomotopy.LDAModel(k=job.n_topics, alpha=job.alpha, eta=job.beta, seed=job.seed)
    model.optim_interval = OPTIMIZE_INTERVAL if job.learn_priors else 0
    for words in word_lists(job):
        model.add_doc(words)
    model.train(0, workers=job.n_threads)
    seconds = 0.0
    for stop in job.stops:
        start = time.perf_counter()
        model.train(stop - model.global_step, workers=job.n_threads)
        seconds += time.perf_counter() - start
        topics = [model.get_topic_word_dist(k) for k in range(job.n_topics)]
        yield Fit(stop, seconds, in_column_order(topics, model.used_vocabs), np.array(model.alpha))


def run_topica(job: Job, sampler: str) -> Iterator[Fit]:
    """It cannot go on from where it stopped, so each stop is a run of its own."""
    import topica

    corpus = topica.Corpus.from_documents(word_lists(job))
    for stop in job.stops:
        model = topica.LDA(
            job.n_topics,
            alpha_sum=job.alpha * job.n_topics,
            beta=job.beta,
            optimize_interval=OPTIMIZE_INTERVAL if job.learn_priors else 0,
            burn_in=stop // 5,
            seed=job.seed,
            num_threads=job.n_threads,
            sampler=sampler,
        )
        start = time.perf_counter()
        model.fit(
            corpus,
            iters=stop,
            num_samples=5,
            sample_interval=max(stop // 50, 1),
            keep_theta_draws=False,
            progress=False,
            check_every=0,
        )
        seconds = time.perf_counter() - start
        topics = in_column_order(model.topic_word, model.vocabulary)
        yield Fit(stop, seconds, topics, np.array(model.alpha))


def run_sklearn(job: Job, learning_method: str) -> Iterator[Fit]:
    """It learns no priors, and takes its own defaults of 1 / K."""
    from sklearn.decomposition import LatentDirichletAllocation

    class Timed(LatentDirichletAllocation):
        def _perplexity_precomp_distr(self, *arguments, **options):
            return 0.0

        def _e_step(self, X, cal_sstats, *arguments, **options):
            """`fit` ends by scoring the corpus, which is no part of training."""
            if not cal_sstats:
                return None, None
            return super()._e_step(X, cal_sstats, *arguments, **options)

    counts = job.counts.astype(np.float32)
    for stop in job.stops:
        model = Timed(
            job.n_topics,
            learning_method=learning_method,
            max_iter=stop,
            n_jobs=job.n_threads,
            random_state=job.seed,
        )
        start = time.perf_counter()
        weights = model.fit(counts).components_.astype(np.float64)
        seconds = time.perf_counter() - start
        topics = weights / weights.sum(axis=1, keepdims=True)
        yield Fit(stop, seconds, topics, np.full(job.n_topics, model.doc_topic_prior_))


def run_gensim(job: Job) -> Iterator[Fit]:
    from gensim.matutils import Sparse2Corpus
    from gensim.models import LdaModel

    corpus = list(Sparse2Corpus(sparse.csr_matrix(job.counts), documents_columns=False))
    for stop in job.stops:
        start = time.perf_counter()
        model = LdaModel(
            corpus,
            job.n_topics,
            {w: str(w) for w in range(job.counts.shape[1])},
            chunksize=min(2000, len(corpus) // 10),  # its default starves a small corpus of steps
            passes=stop,
            alpha="auto" if job.learn_priors else job.alpha,
            eval_every=None,
            random_state=job.seed,
        )
        yield Fit(stop, time.perf_counter() - start, model.get_topics(), model.alpha)


def mallet_home() -> Path:
    if "MALLET_HOME" in os.environ:
        return Path(os.environ["MALLET_HOME"])
    if script := shutil.which("mallet"):
        return Path(script).resolve().parents[1]
    raise SystemExit("MALLET was not found: put `mallet` on PATH or set MALLET_HOME")


def write_for_mallet(path: Path, docs: list[np.ndarray], n_words: int) -> None:
    np.concatenate([[n_words, len(docs)], list(map(len, docs)), *docs]).astype(">i4").tofile(path)


def call_mallet(job: Job, folder: str) -> str:
    """Run MalletRun.java, and return what it prints."""
    home = mallet_home()
    interval = OPTIMIZE_INTERVAL if job.learn_priors else 0
    settings = (job.n_topics, job.alpha, job.beta, job.n_threads, job.seed, interval, *job.stops)
    write_for_mallet(Path(folder, "words"), documents(job.counts), job.counts.shape[1])
    java = shutil.which("java", path=home / "bin") or "java"
    driver = Path(__file__).with_name("MalletRun.java")
    command = [java, "-Xmx8g", "-cp", home / "dist" / "*", driver, folder, *map(str, settings)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(f"MALLET failed:\n{done.stderr}")
    return done.stdout


def mallet_state(path: Path, n_topics: int) -> tuple[float, float, np.ndarray, np.ndarray]:
    """The seconds, beta, alpha and the tokens' topics."""
    with path.open("rb") as state:
        seconds, beta, *alpha = np.fromfile(state, ">f8", 2 + n_topics)
        return seconds, beta, np.array(alpha), np.fromfile(state, ">i4").astype(np.int64)


def run_mallet(job: Job) -> Iterator[Fit]:
    n_words, words = job.counts.shape[1], np.repeat(job.counts.indices, job.counts.data)
    with tempfile.TemporaryDirectory() as folder:
        call_mallet(job, folder)
        for stop in job.stops:
            seconds, beta, alpha, topics = mallet_state(Path(folder, str(stop)), job.n_topics)
            weights = np.full((job.n_topics, n_words), beta)
            np.add.at(weights, (topics, words), 1)
            weights /= weights.sum(axis=1, keepdims=True)
            yield Fit(stop, seconds, weights, alpha)


PEERS = {
    "mallet": run_mallet,
    "tomotopy": run_tomotopy,
    "topica_warp": partial(run_topica, sampler="warp"),
    "topica_cvb0": partial(run_topica, sampler="cvb0"),
    "sklearn_online": partial(run_sklearn, learning_method="online"),
    "sklearn_batch": partial(run_sklearn, learning_method="batch"),
    "gensim": run_gensim,
}
