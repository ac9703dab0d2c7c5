"""What `device="cuda"` promises beyond the contract of every engine."""

import copy
import gc
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import sparse

from helpers import assert_finds, assert_same_fit, fixed, python, synthetic, themed, write
from lda_fast import LDA, Corpus, DeviceError, Stream, choose_k
from lda_fast.cli import main
from lda_fast.corpus.tokens import Tokens
from lda_fast.evaluation import log_joint
from lda_fast.priors import CountSummary, Histogram

gpu = pytest.mark.gpu


@pytest.fixture
def cupy_is(monkeypatch):
    """Import the GPU package afresh, against a given module, and forget it afterwards."""

    def forget():
        for name in [name for name in sys.modules if name.startswith("lda_fast.gpu")]:
            yield name, sys.modules.pop(name)

    kept = dict(forget())
    yield lambda module: monkeypatch.setitem(sys.modules, "cupy", module)
    list(forget())
    sys.modules.update(kept)
    if kept:
        sys.modules["lda_fast"].gpu = kept["lda_fast.gpu"]


def without_driver():
    def fail():
        raise RuntimeError("cudaErrorNoDevice")

    return SimpleNamespace(cuda=SimpleNamespace(runtime=SimpleNamespace(memGetInfo=fail)))


MISSING = [
    (None, ModuleNotFoundError, r"lda_fast\[cuda\]"),
    (without_driver(), DeviceError, "NVIDIA GPU.*cudaErrorNoDevice"),
]


@pytest.mark.parametrize(("module", "error", "message"), MISSING)
def test_without_a_gpu_nothing_falls_back(cupy_is, module, error, message, texts):
    model = fixed(2, method="partial_gibbs").fit(texts)
    cupy_is(module)
    with pytest.raises(error, match=message):
        LDA(2, device="cuda")
    with pytest.raises(error, match=message):
        model.resume(texts, n_iter=30, device="cuda")
    model.device = "cuda"
    for call in (model.fit, model.transform):
        with pytest.raises(error, match=message):
            call(texts)


@pytest.mark.parametrize("module", [None, without_driver()])
def test_a_command_says_so_before_it_reads(cupy_is, module, tmp_path, capsys, texts):
    fixed(2).fit(texts).save(model := tmp_path / "model")
    cupy_is(module)
    source = write(tmp_path, "unreadable.txt", b"\xff")
    for command in (["train", "--topics", "2", "--output", tmp_path / "new"], ["infer", model]):
        with pytest.raises(SystemExit, match="1"):
            main([*map(str, command), str(source), "--device", "cuda"])
        assert capsys.readouterr().err.startswith("Error: device='cuda' needs")


def test_bad_settings_are_named():
    with pytest.raises(ValueError, match=r"device.*'cpu'.*'cuda'.*'gpu'"):
        LDA(2, device="gpu")
    with pytest.raises(ValueError, match="only method='partial_gibbs', not 'gibbs'"):
        LDA(2, method="gibbs", device="cuda")
    model = fixed(2).fit([[1, 2]])
    with pytest.raises(ValueError, match="only method='partial_gibbs', not 'gibbs'"):
        model.resume([[1, 2]], device="cuda")
    model.client, model.device = object(), "cuda"
    with pytest.raises(ValueError, match="no client"):
        model.transform([[1, 2]])


@gpu
def test_the_device_chooses_the_method():
    model = LDA(5, device="cuda", random_state=0)
    assert repr(model) == repr(copy.deepcopy(model)) == "LDA(5, device='cuda', random_state=0)"
    assert model.method == "partial_gibbs"
    counts, truth = synthetic()
    assert_finds(model.fit(counts), truth)


@gpu
def test_a_model_works_where_there_is_no_gpu(tmp_path, texts):
    model = fixed(2, device="cuda").fit(texts)
    model.save(tmp_path / "model")
    (tmp_path / "pickle").write_bytes(pickle.dumps(model))
    code = f"""if True:
        import pickle, lda_fast
        loaded = lda_fast.LDA.load({str(tmp_path / "model")!r})
        for model in (loaded, pickle.load(open({str(tmp_path / "pickle")!r}, "rb"))):
            print(model.transform(["cats"]).tolist())
        print(loaded.resume({texts!r}, n_iter=30, device="cpu").n_iter_)
        model.resume({texts!r}, n_iter=30)"""
    done = python("-c", code, check=False, CUDA_VISIBLE_DEVICES="")
    assert done.stdout.splitlines() == [str(model.transform(["cats"]).tolist())] * 2 + ["30"]
    assert "DeviceError" in done.stderr


@gpu
@pytest.mark.parametrize("devices", [("cpu", "cuda"), ("cuda", "cpu")])
@pytest.mark.parametrize("n_topics", [5, 600])
def test_a_run_can_change_its_device_while_it_averages(devices, n_topics):
    counts = synthetic()[0]
    model = fixed(n_topics, method="partial_gibbs", device=devices[0])
    model.fit(counts, callback=lambda step: step.iteration == 15).resume(counts, device=devices[1])
    assert (model.device, model._model.averaged) == (devices[1], tuple(range(11, 21)))
    np.testing.assert_allclose(model.topic_word_counts_.sum(axis=0), counts.sum(axis=0), 1e-6)


def uneven(n_words=300):
    """Empty, short and long documents, at the edges of a warp and of a piece."""
    lengths = [70_000, 0, 1, 31, 32, 33, 2048, 2049, 64, 65, 2176, 500, *[3] * 50, 0]
    words = np.random.default_rng(0).zipf(1.3, sum(lengths)) % n_words
    return Corpus(Tokens(words.astype(np.int32), np.cumsum([0, *lengths]), n_words, None))


@gpu
@pytest.mark.filterwarnings("ignore::lda_fast.LDAWarning")
@pytest.mark.parametrize("n_topics", [1, 2, 33, 129, 1024, 5000])
def test_the_tables_and_histograms_follow_the_topics(n_topics):
    corpus = uneven()
    model = fixed(n_topics, device="cuda", n_iter=3, average=False, init="random").fit(corpus)
    topics, docs = np.concatenate(model.token_topics_), np.arange(len(corpus))
    cells = []
    rows = np.repeat(docs, corpus.doc_lengths), corpus.tokens.words
    for own, table in zip(rows, (*model._model.doc_topic, model._model.word_topic), strict=True):
        expected = sparse.csr_array((np.ones(len(topics)), (own, topics)), table.shape)
        assert abs(sparse.csr_array(table) - expected).sum() == 0
        cells.append(Histogram.cell_by_cell(expected.data, expected.indices))
    lengths, totals = Histogram.of(corpus.doc_lengths), Histogram.of(np.bincount(topics))
    summary = CountSummary(cells[0], lengths, cells[1].pooled(), totals, corpus.n_words)
    expected = log_joint(summary, model._model.priors)
    assert model.history_[-1]["log_likelihood"] == pytest.approx(expected, rel=1e-9)


@gpu
def test_the_longest_whole_document_can_hold_one_topic(monkeypatch):
    monkeypatch.setattr("lda_fast.gpu.pieces.LEAST_LONG", 10**6)
    counts, first = [[65_535, 0], [1, 65_535]], np.ones(131_071, int)
    model = fixed(2, device="cuda", n_iter=3, alpha=1e-10, init=first).fit(counts)
    assert np.concatenate(model.token_topics_).all()


@gpu
def test_a_kernel_that_cannot_be_compiled_is_an_error_of_the_device():
    from lda_fast.gpu.card import Kernels

    with pytest.raises(DeviceError, match="cannot compile"):
        Kernels("documents", options=()).compile()


@gpu
def test_choose_k_runs_on_the_card():
    assert choose_k(synthetic()[0], [2, 5], n_seeds=2, device="cuda").n_topics == 5


@gpu
def test_long_documents_find_their_topics_and_resume_to_the_same_bits():
    counts, truth = synthetic(60, 5000)
    model = LDA(5, device="cuda", n_iter=40, random_state=0).fit(counts)
    assert_finds(model, truth)
    stopped = LDA(5, device="cuda", n_iter=40, random_state=0)
    assert_same_fit(stopped.fit(counts, callback=lambda s: s.iteration == 27).resume(counts), model)


@gpu
@pytest.mark.parametrize("seed_words", [None, {"first": ["0"]}])
def test_a_sample_starts_a_large_corpus(monkeypatch, seed_words):
    monkeypatch.setattr("lda_fast.gpu.beginning.SAMPLE", 30_000)
    counts, truth = synthetic(1500)
    seed_words = seed_words and {"first": [str(truth[3].argmax())]}
    model = fixed(5, device="cuda", n_iter=1, seed_words=seed_words).fit(counts)
    assert_finds(model, truth)
    assert model.topic_word_counts_.sum(axis=0).tolist() == counts.sum(axis=0).tolist()
    assert not seed_words or np.abs(model.topic_word_[0] - truth[3]).sum() < 0.2


@pytest.fixture
def always_on_the_card(monkeypatch):
    monkeypatch.setattr("lda_fast.gpu.inference.SLOWER_BY", 0)
    monkeypatch.setattr("lda_fast.gpu.inference.LEAST_CELLS", 0)
    monkeypatch.setattr("lda_fast.gpu.inference.MOST_BYTES", 1 << 20)


@gpu
@pytest.mark.filterwarnings("ignore::lda_fast.LDAWarning")
@pytest.mark.parametrize("n_topics", [1, 5, 16, 100, 1025])
@pytest.mark.parametrize("method", ["gibbs", "sdm"])
def test_transform_gives_the_bits_of_the_cpu(always_on_the_card, monkeypatch, method, n_topics):
    counts = synthetic(200, n_words=300)[0]
    weight = 0.01 if method == "sdm" else 1
    model = LDA(n_topics, method=method, n_iter=10, random_state=0).fit(counts * weight)
    batches = [counts, counts * 0.3, uneven(), Stream([counts[:50], counts[50:]])]
    expected = list(map(model.transform, batches))
    model.device = "cuda"
    monkeypatch.delattr("lda_fast.model.inference.Inference.transform")
    for batch, rows in zip(batches, expected, strict=True):
        np.testing.assert_array_equal(model.transform(batch), rows)


@gpu
def test_threads_can_share_the_card(always_on_the_card):
    counts = synthetic()[0]

    def fit(_):
        model = fixed(40, device="cuda").fit(counts)
        return model.transform(counts)

    with ThreadPoolExecutor(4) as pool:
        for result in pool.map(fit, range(8)):
            np.testing.assert_array_equal(result, fit(0))


@pytest.fixture
def pool():
    import cupy

    yield (pool := cupy.get_default_memory_pool())
    pool.set_limit(0)


@gpu
def test_the_cards_memory_is_given_back(pool, always_on_the_card):
    gc.collect()
    counts, before = synthetic()[0], pool.used_bytes()
    model = fixed(100, device="cuda").fit(counts)
    assert pool.used_bytes() == before
    assert pool.total_bytes() < before + 1e6
    model.transform(counts)
    assert pool.total_bytes() < before + 1e6


@gpu
def test_too_little_memory_is_refused_before_any_work(pool, monkeypatch):
    monkeypatch.setattr("lda_fast.gpu.engine.Sampler", None)
    pool.set_limit(10**8)
    with pytest.raises(MemoryError, match=r"60,000 topics.* GB of GPU memory, but 0.10 GB is free"):
        fixed(60_000, device="cuda").fit(synthetic()[0])


@gpu
@pytest.mark.parametrize(("n_topics", "n_words"), [(3, 3000), (1000, 3000), (100, 100_000)])
def test_the_memory_that_is_asked_for_is_enough(pool, n_topics, n_words, tmp_path, monkeypatch):
    from lda_fast.gpu.pieces import cut_documents
    from lda_fast.gpu.sampler import bytes_needed

    monkeypatch.setattr("lda_fast.gpu.beginning.SAMPLE", 300_000)
    words = np.random.default_rng(0).integers(n_words, size=10**6, dtype=np.int32)
    corpus = Corpus(Tokens(words, np.arange(0, 10**6 + 1, 200), n_words, None))
    model = LDA(n_topics, device="cuda", n_iter=20, random_state=0)
    pieces = cut_documents(corpus.tokens.doc_starts)
    pool.set_limit(pool.used_bytes() + bytes_needed(corpus.tokens, pieces, model._settings().start))
    model.fit(corpus, checkpoint=tmp_path / "run", checkpoint_every=5)
    assert model.resume(corpus, n_iter=25).n_iter_ == 25


@gpu
def test_the_commands_take_the_device(tmp_path, capsys):
    source, path = write(tmp_path, "texts.txt", "\n".join(themed()["text"])), tmp_path / "model"
    train = ["train", source, "--topics", 3, "--seed", 1, "--iterations", 20, "--output", path]
    for command in ([*train, "--checkpoint", tmp_path / "run"],) * 2 + (["infer", path, source],):
        with pytest.raises(SystemExit) as stop:
            main([*map(str, command), "--device", "cuda"])
        assert not stop.value.code
    assert "Resuming" in capsys.readouterr().err
    expected = LDA(3, device="cuda", n_iter=20, random_state=1).fit(themed()["text"])
    assert_same_fit(LDA.load(path), expected)
