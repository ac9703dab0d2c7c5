"""Memory, threads, signals and forks."""

import gc
import os
import signal
import threading
import time

import numpy as np
import pytest
from scipy import sparse

from helpers import assert_same_fit, fixed, on_the_grid, peak_bytes, python
from lda_fast import LDA, Corpus, Gibbs, PolyaUrn
from lda_fast._base import memory
from lda_fast._base.threads import Workers
from lda_fast.engines.grid import check_size

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs fork and POSIX signals")


def test_memory_is_within_16_bytes_a_token_at_any_thread_count():
    counts = sparse.csr_array(np.random.default_rng(0).poisson(3, (2_000, 1_000)))
    tables = sum(counts.shape) * 32 * 4
    one, seven = (peak_bytes(lambda n=n: fixed(20, n_iter=2, n_jobs=n).fit(counts)) for n in (1, 7))
    assert one - tables <= 16 * counts.sum()
    assert seven <= 1.01 * one


@pytest.mark.parametrize("method", ["gibbs", "polya_urn"])
def test_sparse_memory_follows_the_tokens_and_not_the_topics(method, tmp_path):
    counts, model = on_the_grid(), fixed(10_000, method=method, n_iter=3, n_jobs=1)

    def use():
        model.fit(counts).save(tmp_path / "model")
        loaded = LDA.load(tmp_path / "model")
        assert len(loaded.top_words()) == loaded.transform(counts[:2]).shape[1]

    assert peak_bytes(use) < sum(counts.shape) * 10_000 * 4 / 5


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: fixed(2).fit([[2_000_000_000] * 2]), r"4,000,000,000 tokens needs 56\.0 GB"),
        (lambda: fixed(2).fit(np.full((1, 4), 2**62)), "needs"),
        (lambda: fixed(60_000, method=Gibbs("dense")).fit(on_the_grid()), "60,000 topics .* GB"),
        (
            lambda: fixed(60_000, method=PolyaUrn(kernel="dense")).fit(on_the_grid()),
            "60,000 topics",
        ),
        (lambda: fixed(60_000, method="partial_gibbs").fit(np.ones((1, 9_000))), "needs far less"),
        (lambda: fixed(2).fit(sparse.eye_array(1, 10**9, format="csr")), "vocabulary .* GB"),
    ],
)
def test_a_job_that_cannot_fit_is_refused_before_allocating(monkeypatch, make, message):
    monkeypatch.setattr(memory, "available_bytes", lambda: 10**9)
    on_the_grid()

    def refused():
        with pytest.raises(MemoryError, match=message):
            make()

    assert peak_bytes(refused) < 30e6


def test_a_containers_limit_counts(monkeypatch, tmp_path):
    monkeypatch.setattr(memory, "CONTAINER_LIMITS", [tmp_path / "memory.max"])
    (tmp_path / "memory.max").write_text("max\n")
    assert memory.available_bytes() > 10**6
    (tmp_path / "memory.max").write_text("1000000\n")
    assert memory.available_bytes() < 10**6


def test_ids_that_would_overflow_a_token_are_refused():
    check_size(2**24, 2**24)
    with pytest.raises(ValueError, match="too large"):
        check_size(2**24 + 1, 2**24)


def test_a_failing_worker_reaches_the_caller_and_stops_the_others():
    def task(i):
        if i == 1:
            raise MemoryError("no room")
        while not workers.cancelled[0]:
            time.sleep(0.001)

    before = threading.active_count()
    with pytest.raises(MemoryError, match="no room"), Workers(2, 10**9) as workers:
        workers.run(task, 3)
    assert threading.active_count() == before


def seconds_to_stop(call):
    """Send Ctrl-C to a call that would otherwise run for a long time."""
    gc.collect()  # Python drops an interrupt that comes while other tests' garbage is finalized
    sent = []

    def interrupt():
        sent.append(time.perf_counter())
        os.kill(os.getpid(), signal.SIGINT)

    before, timer = threading.active_count(), threading.Timer(0.7, interrupt)
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            call()
        stopped = time.perf_counter()
    finally:
        timer.cancel()
        timer.join()
    assert threading.active_count() == before
    return stopped - sent[0]


@posix_only
@pytest.mark.parametrize("exact", [False, True])
def test_ctrl_c_stops_a_long_sweep(method, exact):
    exact &= method.name != "polya_urn"
    model = fixed(20_000, method=method, exact=exact, beta=10, alpha=10, n_iter=10**6)
    counts = np.full((20, 20), 5_000) if method.samples else np.ones((100, 100))
    assert seconds_to_stop(lambda: model.fit(counts)) < 0.5
    assert not hasattr(model, "topic_word_")


@posix_only
def test_ctrl_c_leaves_the_model_and_the_checkpoint_usable(tmp_path):
    counts, path = on_the_grid(), tmp_path / "run.lda"
    model = fixed(20).fit(counts)
    model.n_iter = 10**6
    assert seconds_to_stop(lambda: model.fit(counts, checkpoint=path, checkpoint_every=1)) < 0.5
    assert_same_fit(model, fixed(20).fit(counts))
    assert list(tmp_path.iterdir()) == [path]
    n_iter = 2 * LDA.load(path).n_iter_
    assert_same_fit(
        LDA.load(path).resume(counts, n_iter=n_iter), fixed(20, n_iter=n_iter).fit(counts)
    )


@posix_only
def test_ctrl_c_stops_transform_and_reading():
    counts = on_the_grid()
    model, many = (
        fixed(3_000, n_iter=1).fit(counts),
        Corpus.from_matrix(sparse.vstack([counts] * 30)),
    )
    assert seconds_to_stop(lambda: model.perplexity(many)) < 0.5
    assert seconds_to_stop(lambda: model.transform(many[:10_000])) < 0.5
    assert seconds_to_stop(lambda: Corpus.from_texts(iter(lambda: "no end", None))) < 0.5


@posix_only
def test_a_fit_after_fork_finishes():
    script = """
import os, numpy as np, lda_fast
counts = np.random.default_rng(0).poisson(1, (400, 400))
fit = lambda: lda_fast.LDA(20, n_iter=3, n_jobs=2, random_state=0).fit(counts).topic_word_
first = fit()
if (child := os.fork()) == 0:
    os._exit(0 if (fit() == first).all() else 1)
print(os.waitpid(child, 0)[1])
"""
    assert python("-c", script).stdout.strip() == "0"
