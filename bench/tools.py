"""Run each tool on one job and return its seconds and its topic-word matrix.

Our time is the whole public call. A peer's time is its sweeps alone: reading the input,
starting the JVM and drawing the first topics are all left out.
"""

import os
import shutil
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import sparse

from bench.scoring import documents


@dataclass(frozen=True)
class Job:
    counts: sparse.csr_array
    n_topics: int
    n_sweeps: int
    n_threads: int
    seed: int = 1
    beta: float = 0.01

    @property
    def alpha(self) -> float:
        return min(0.1, 10 / self.n_topics)


def run_lda_fast(job: Job, **settings) -> tuple[float, np.ndarray]:
    from lda_fast import LDA

    start = time.perf_counter()
    model = LDA(
        job.n_topics,
        n_iter=job.n_sweeps,
        alpha=job.alpha,
        beta=job.beta,
        priors="fixed",
        init="random",
        average=False,
        n_jobs=job.n_threads,
        random_state=job.seed,
        progress=False,
        **settings,
    ).fit(job.counts)
    return time.perf_counter() - start, model.topic_word_


def run_tomotopy(job: Job) -> tuple[float, np.ndarray]:
    import tomotopy

    model = tomotopy.LDAModel(k=job.n_topics, alpha=job.alpha, eta=job.beta, seed=job.seed)
    model.optim_interval = 0
    names = np.arange(job.counts.shape[1]).astype(str).astype(object)
    for words in documents(job.counts):
        model.add_doc(names[words].tolist())
    model.train(0, workers=job.n_threads)
    start = time.perf_counter()
    model.train(job.n_sweeps, workers=job.n_threads)
    seconds = time.perf_counter() - start
    topic_word = np.empty((job.n_topics, len(names)))
    columns = [int(word) for word in model.used_vocabs]
    topic_word[:, columns] = [model.get_topic_word_dist(k) for k in range(job.n_topics)]
    return seconds, topic_word


def mallet_home() -> Path:
    if "MALLET_HOME" in os.environ:
        return Path(os.environ["MALLET_HOME"])
    if script := shutil.which("mallet"):
        return Path(script).resolve().parents[1]
    raise SystemExit("MALLET was not found: put `mallet` on PATH or set MALLET_HOME")


def run_mallet(job: Job) -> tuple[float, np.ndarray]:
    home = mallet_home()
    n_docs, n_words = job.counts.shape
    words = np.repeat(job.counts.indices, job.counts.data)
    settings = (job.n_topics, job.alpha, job.beta, job.n_sweeps, job.n_threads, job.seed)
    with tempfile.TemporaryDirectory() as folder:
        stream = np.concatenate([[n_words, n_docs], job.counts.sum(axis=1), words])
        stream.astype(">i4").tofile(Path(folder, "words"))
        java = shutil.which("java", path=home / "bin") or "java"
        driver = Path(__file__).with_name("MalletRun.java")
        command = [java, "-Xmx8g", "-cp", home / "dist" / "*", driver, folder, *map(str, settings)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode:
            raise SystemExit(f"MALLET failed:\n{done.stderr}")
        topics = np.fromfile(Path(folder, "topics"), ">i4").astype(np.int64)
    cells = np.bincount(topics * n_words + words, minlength=job.n_topics * n_words)
    weights = cells.reshape(job.n_topics, n_words) + job.beta
    return float(done.stdout), weights / weights.sum(axis=1, keepdims=True)


PEERS = {"tomotopy": run_tomotopy, "MALLET": run_mallet}
