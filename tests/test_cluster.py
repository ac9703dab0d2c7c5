"""Fitting on a real scheduler, with worker processes on loopback."""

import copy
import os
import pickle
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import dask.array
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clusters import assert_same_topics, chunked, cluster_of, is_idle, kill, kill_in_sweep
from helpers import assert_same_fit, fixed, on_the_grid, synthetic
from lda_fast import LDA, Gibbs, NotFittedError, PolyaUrn, Stream
from lda_fast._base import shelf
from lda_fast.cluster import ClusterCorpus, beginning, crew, engine, host
from lda_fast.cluster.client import Machine, machines_of, prepare_workers
from lda_fast.cluster.layout import Groups
from lda_fast.cluster.partial import _sender

pytestmark = pytest.mark.filterwarnings("ignore:These documents do not determine")


@pytest.fixture(scope="module", params=[1, 2, 3])
def any_client(request):
    with cluster_of(request.param) as client:
        yield client


def settings(**more):
    return {"n_topics": 20, "n_iter": 12, "random_state": 3, **more}


def test_any_number_of_workers_gives_the_local_bits(any_client, cpu_sampler, tmp_path):
    chosen = settings(method=cpu_sampler)
    local = LDA(**chosen).fit(on_the_grid())
    LDA(**chosen, client=any_client).fit(on_the_grid()).save(tmp_path / "cluster")
    local.save(tmp_path / "local")
    assert (tmp_path / "cluster").read_bytes() == (tmp_path / "local").read_bytes()
    assert_same_topics(LDA(**chosen, client=any_client).fit(chunked(on_the_grid())), local)
    assert is_idle(any_client)


def test_a_start_from_a_sample_does_not_depend_on_workers_or_partitions(
    trio, client, cpu_sampler, monkeypatch
):
    monkeypatch.setattr(beginning, "SAMPLE", 80_000)
    chosen = settings(method=cpu_sampler, n_iter=2, n_topics=12)
    model = LDA(**chosen, client=trio).fit(chunked(on_the_grid()))
    assert_same_topics(model, LDA(**chosen, client=client).fit(chunked(on_the_grid(), 1100)))
    cold = LDA(**chosen, init="random").fit(on_the_grid())
    assert model.history_[-1]["log_likelihood"] > 0.85 * cold.history_[-1]["log_likelihood"]


def test_every_worker_gets_a_share_and_none_gets_all(trio, cpu_sampler):
    shares = []

    def look(_):
        held = trio.run(lambda dask_worker: [h.tokens for h in dask_worker.state.actors.values()])
        shares[:] = [len(tokens.words) for [tokens] in held.values()]

    fixed(20, method=cpu_sampler, n_iter=1, client=trio).fit(chunked(on_the_grid()), callback=look)
    assert sum(shares) == on_the_grid().sum()
    assert max(shares) < 0.55 * sum(shares)


@pytest.mark.parametrize(
    "more",
    [
        {"priors": "AA"},
        {"priors": "optimize_asymmetric", "average": False},
        {"seed_words": {"first": ["0", "7"]}},
        {"seed_words": {"first": ["0", "7"]}, "init": "random"},
        {"init": np.arange(on_the_grid().sum()) % 7},
        {"n_topics": 400, "n_iter": 3, "beta": 1e-6, "priors": "fixed", "init": "random"},
        {"n_jobs": 2},
        {"n_iter": 0},
    ],
    ids=lambda more: ",".join(more),
)
@pytest.mark.parametrize("method", ["gibbs", "partial_gibbs"])
def test_the_settings_mean_the_same(trio, method, more):
    chosen = settings(method=method, **more)
    local = LDA(**chosen).fit(on_the_grid())
    assert_same_fit(LDA(**chosen, client=trio).fit(on_the_grid()), local)
    assert_same_topics(LDA(**chosen, client=trio).fit(chunked(on_the_grid())), local)


def uneven():
    """One document has most of the tokens, and many have none."""
    counts = synthetic(3000, 20, 300)[0].toarray()
    counts[5] *= 9000
    counts[1500:] = counts[::7] = 0
    return counts


@pytest.mark.filterwarnings("ignore:.* documents have no words")
@pytest.mark.parametrize("counts", [np.array([[1]]), np.array([[2, 1], [0, 0], [1, 3]]), uneven()])
def test_corpora_that_hardly_divide(trio, cpu_sampler, counts):
    local = fixed(3, method=cpu_sampler, n_iter=3).fit(counts)
    assert_same_fit(fixed(3, method=cpu_sampler, n_iter=3, client=trio).fit(counts), local)
    on_workers = dask.array.from_array(counts, chunks=(len(counts) // 4 + 1, 100))
    assert_same_topics(fixed(3, method=cpu_sampler, n_iter=3, client=trio).fit(on_workers), local)


@pytest.mark.parametrize(
    ("method", "in_memory", "saving", "n_workers"),
    [
        (Gibbs("dense"), True, False, 3),
        (Gibbs("sparse"), False, True, 3),
        ("polya_urn", False, False, 2),
        ("partial_gibbs", True, True, 1),
    ],
)
def test_a_worker_killed_in_a_sweep_costs_only_time(
    method, in_memory, saving, n_workers, monkeypatch, caplog
):
    chosen = settings(method=method)
    with cluster_of(n_workers) as client:

        def arm(step):
            if step.iteration == 5 and saving:
                step.model()
            if step.iteration == 7:
                client.run(kill_in_sweep, workers=[min(client.nthreads())])

        data = on_the_grid() if in_memory else chunked(on_the_grid())
        model = LDA(**chosen, client=client).fit(data, callback=arm)
        assert f"repeating {2 if saving else 7} sweeps" in caplog.text
        assert is_idle(client)
    (assert_same_fit if in_memory else assert_same_topics)(model, LDA(**chosen).fit(on_the_grid()))


def test_workers_can_leave_and_join(monkeypatch):
    monkeypatch.setattr(engine, "LEAST_SECONDS", 0)
    monkeypatch.setattr(engine, "SAVE_RATIO", 0)
    n_busy = []
    with cluster_of(2) as client:

        def change(step):
            n_busy.append(
                sum(client.run(lambda dask_worker: len(dask_worker.state.actors)).values())
            )
            if step.iteration == 2:
                client.run(kill, workers=[min(client.nthreads())], wait=False)
            if step.iteration == 5:
                client.cluster.scale(3)
                client.wait_for_workers(3)

        model = LDA(**settings(), client=client).fit(chunked(on_the_grid()), callback=change)
    assert (n_busy[0], n_busy[-1]) == (2, 3)
    assert_same_topics(model, LDA(**settings()).fit(on_the_grid()))


def test_a_call_that_comes_twice_is_applied_once(client, monkeypatch, caplog):
    ask_each, repeated = crew.Crew.ask_each, []

    def twice(self, actions):
        results = ask_each(self, actions)
        if self._n_calls[0] == 9 and not repeated:
            repeated.append(self)
            self._n_calls[0] -= 1
            ask_each(self, {0: actions[0]})
        return results

    monkeypatch.setattr(crew.Crew, "ask_each", twice)
    model = fixed(20, init="random", average=False, client=client).fit(on_the_grid())
    assert "has lost its part of the fit" in caplog.text
    assert_same_fit(model, fixed(20, init="random", average=False).fit(on_the_grid()))


def test_a_fit_that_keeps_losing_its_workers_says_so(client, monkeypatch):
    def lose(self, action):
        raise host.StateLost("the worker is gone")

    monkeypatch.setattr(crew.Crew, "ask", lose)
    with pytest.raises(ConnectionError, match=r"lost 4 times .* running out of memory"):
        fixed(20, client=client).fit(on_the_grid())
    assert is_idle(client)


def test_an_error_on_one_worker_reaches_the_caller_and_frees_the_others(client):
    def spoil(dask_worker):
        def fail(*_):
            raise MemoryError("no room")

        next(iter(dask_worker.state.actors.values())).shard.step = fail

    with pytest.raises(MemoryError, match="no room"):
        fixed(20, client=client).fit(
            on_the_grid(), callback=lambda _: client.run(spoil, workers=[max(client.nthreads())])
        )
    assert is_idle(client)


@pytest.mark.skipif(os.name == "nt", reason="sends a signal")
def test_ctrl_c_stops_the_fit_and_frees_the_workers(client):
    def interrupt(step):
        if step.iteration == 2:
            threading.Timer(0.02, os.kill, [os.getpid(), signal.SIGINT]).start()

    with pytest.raises(KeyboardInterrupt):
        fixed(20, n_iter=100_000, client=client).fit(on_the_grid(), callback=interrupt)
    assert is_idle(client)


def test_fits_can_share_one_thread_workers(client):
    def fit(seed, on=None):
        return fixed(20, random_state=seed, init="random", client=on).fit(on_the_grid())

    with ThreadPoolExecutor(3) as pool:
        for seed, model in enumerate(pool.map(partial(fit, on=client), range(3))):
            assert_same_fit(model, fit(seed))


def test_checkpoints_pass_between_a_cluster_and_one_machine(client, cpu_sampler, tmp_path):
    chosen, path, counts = settings(method=cpu_sampler), tmp_path / "run", on_the_grid()
    saving = {"checkpoint": path, "checkpoint_every": 4, "callback": lambda s: s.iteration == 9}
    for first, then in ((client, None), (None, client)):
        LDA(**chosen, client=first).fit(counts, **saving)
        model = LDA.load(path)
        model.client = then
        assert model.n_iter_ == 8
        assert_same_fit(model.resume(counts), LDA(**chosen).fit(counts))


def test_a_checkpoint_of_a_cluster_corpus_resumes_on_other_workers(
    client, trio, cpu_sampler, tmp_path, monkeypatch
):
    for module in (shelf, crew):
        monkeypatch.setattr(module, "STRETCH", 30_001)
    chosen, path, counts = settings(method=cpu_sampler), tmp_path / "run", chunked(on_the_grid())
    LDA(**chosen, client=client).fit(
        counts, checkpoint=path, checkpoint_every=4, callback=lambda s: s.iteration == 9
    )
    model = pickle.loads(pickle.dumps(LDA.load(path)))
    assert all(isinstance(array, shelf.Shelf) for array in model._model.state.values())
    model.resume(ClusterCorpus(counts, trio))
    assert_same_topics(model, LDA(**chosen).fit(on_the_grid()))


@pytest.mark.parametrize(
    "init", ["auto", np.arange(on_the_grid().sum()) % 7], ids=["auto", "given"]
)
def test_a_finished_fit_keeps_nothing_for_its_documents_but_can_go_on(client, init):
    counts = chunked(on_the_grid())
    model = LDA(**settings(n_iter=3, init=init), client=client).fit(counts)
    for name in ("doc_topic_", "token_topics_"):
        with pytest.raises(NotFittedError):
            getattr(model, name)
    assert isinstance(init, np.ndarray) or len(pickle.dumps(model)) < 200_000
    assert_same_topics(
        model.resume(counts, n_iter=12), LDA(**settings(init=init)).fit(on_the_grid())
    )
    with pytest.raises(ValueError, match="trained on a ClusterCorpus, not in memory"):
        model.resume(on_the_grid(), n_iter=20)
    with pytest.raises(ValueError, match="in the same partitions"):
        model.resume(chunked(on_the_grid(), 1000), n_iter=20)


def test_a_saved_state_that_is_out_of_range_is_refused(client, tmp_path):
    counts = chunked(on_the_grid())
    fixed(20, n_iter=1, client=client).fit(counts, checkpoint=tmp_path / "run")
    for topics in (np.full(on_the_grid().sum(), 20), np.zeros(5)):
        model = LDA.load(tmp_path / "run")
        model._model.state["shelved/topics"] = shelf.Shelf([topics])
        with pytest.raises(ValueError, match="topics is not valid"):
            model.resume(ClusterCorpus(counts, client), n_iter=2)


def test_transform_gives_the_local_bits(client):
    model = fixed(20).fit(on_the_grid())
    expected, model.client = model.transform(on_the_grid()), client
    before = client.run(lambda dask_worker: dask_worker.state.executed_count)
    np.testing.assert_array_equal(model.transform(on_the_grid()), expected)
    after = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert all(after[worker] > before[worker] for worker in before)
    lazy = model.transform(chunked(on_the_grid()))
    assert isinstance(lazy, dask.array.Array)
    np.testing.assert_array_equal(client.compute(lazy).result(), expected)
    both = fixed(20, client=client).fit_transform(chunked(on_the_grid()))
    np.testing.assert_array_equal(client.compute(both).result(), expected)


def test_a_model_outlives_its_cluster():
    with cluster_of(1) as client:
        model = fixed(20, client=client).fit(on_the_grid())
        assert copy.deepcopy(model).client is None
    expected = fixed(20).fit(on_the_grid()).transform(on_the_grid())
    np.testing.assert_array_equal(model.transform(on_the_grid()), expected)
    with pytest.raises(ValueError, match="client is closed"):
        model.fit(on_the_grid())


def test_what_cannot_run_on_a_cluster_is_refused(client, monkeypatch):
    with pytest.raises(ValueError, match="'sdm' runs on one machine"):
        LDA(2, method="sdm", client=client)
    with pytest.raises(ValueError, match="'cvb0' runs on one machine"):
        LDA(2, method="cvb0").fit(ClusterCorpus(chunked(on_the_grid()), client))
    with pytest.raises(ValueError, match="must be a blocking"):
        LDA(2, client=client.scheduler.address)
    with pytest.raises(ValueError, match="use a ClusterCorpus"):
        LDA(2, client=client).fit(Stream([["a"]]))
    with pytest.raises(ValueError, match="never exact"):
        LDA(2, method=PolyaUrn(), exact=True, client=client).fit(on_the_grid())
    weights = np.ones((9, 3))
    weights[7, 2] = 0.5
    with pytest.raises(ValueError, match=r"row 7, column 2 has the count 0\.5"):
        LDA(2, client=client).fit(dask.array.from_array(weights, chunks=3))
    with pytest.raises(ValueError, match="partial_fit runs on one machine"):
        fixed(2, client=client).fit([[1, 2]]).partial_fit(chunked(on_the_grid()))


def test_too_little_memory_is_refused_before_any_work(client, monkeypatch):
    small = [Machine(address, 1, 10**6) for address in client.nthreads()]
    monkeypatch.setattr(engine, "wait_for_workers", lambda _: small)
    with pytest.raises(MemoryError, match="add workers or memory"):
        LDA(20, client=client).fit(on_the_grid())
    monkeypatch.undo()
    monkeypatch.setattr(beginning, "wait_for_workers", lambda _: small)
    with pytest.raises(MemoryError, match="for the start"):
        LDA(20, client=client).fit(chunked(on_the_grid()))


def test_a_worker_that_is_gone_before_it_gets_its_share(client, monkeypatch):
    answers = [[Machine(client.scheduler.address, 1, None), *machines_of(client)]] * 2
    monkeypatch.setattr(
        engine, "wait_for_workers", lambda *_: answers.pop() if answers else machines_of(client)
    )
    assert_same_fit(fixed(20, client=client).fit(on_the_grid()), fixed(20).fit(on_the_grid()))
    assert not answers


@pytest.mark.parametrize("sampler", ["gibbs", "polya_urn"])
def test_workers_may_be_threads_of_this_process(sampler):
    with cluster_of(2, processes=False, protocol="tcp://") as client:
        model = fixed(20, method=sampler, n_iter=2, client=client).fit(on_the_grid())
    assert_same_fit(model, fixed(20, method=sampler, n_iter=2).fit(on_the_grid()))


def test_a_worker_of_another_version_is_refused(client):
    def pretend(version):
        import lda_fast

        lda_fast.__version__, before = version, lda_fast.__version__
        return before

    [(address, own)] = client.run(pretend, "0.0.1", workers=[min(client.nthreads())]).items()
    try:
        with pytest.raises(ValueError, match=f"{address} has lda_fast 0.0.1; install {own}"):
            LDA(20, client=client).fit(on_the_grid())
    finally:
        client.run(pretend, own)


def test_workers_import_scipy_before_any_task():
    with cluster_of(1) as client:
        prepare_workers(client)
        assert all(client.run(eval, "'scipy.sparse' in __import__('sys').modules").values())


@given(st.integers(1, 40))
def test_adding_pair_by_pair_leaves_every_worker_the_sum_in_order(n_shards):
    sums = [[i] for i in range(n_shards)]
    for level in range((n_shards - 1).bit_length()):
        senders = [_sender(i, level, n_shards) for i in range(n_shards)]
        sums = [
            sums[i] if j is None else sums[min(i, j)] + sums[max(i, j)]
            for i, j in enumerate(senders)
        ]
    assert sums == [list(range(n_shards))] * n_shards


@given(
    st.lists(st.integers(0, 3), min_size=1, max_size=12).filter(any),
    st.lists(st.integers(1, 8), min_size=1, max_size=6),
)
def test_each_group_goes_to_one_worker_and_each_worker_gets_tokens(sizes, threads):
    groups = Groups(False, np.arange(len(sizes) + 1), np.cumsum([0, *sizes]))
    used, cuts = groups.deal([Machine(str(i), n, None) for i, n in enumerate(threads)])
    assert (cuts[0], cuts[-1], len(cuts)) == (0, len(sizes), len(used) + 1)
    assert (np.diff(groups.token_starts[cuts]) > 0).all()
