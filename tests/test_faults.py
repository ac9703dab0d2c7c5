"""Faults that topic-model tools are known for, where no other module has a test."""

import gzip
import io
import sys
import zipfile
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse, stats
from scipy.special import gammaln

from enumeration import FAILING_P, STANDARD, corpus_of, passes
from helpers import assert_rows_are_distributions, assert_same_fit, fixed, python, synthetic, write
from lda_fast import CVB0, LDA, Corpus, Gibbs, LDAWarning, ModelFileError, PartialGibbs, read
from lda_fast._base.threads import Workers
from lda_fast.cli.mallet import main as mallet
from lda_fast.compat.mallet import read_state
from lda_fast.engines import Job, Start
from lda_fast.model import archive
from lda_fast.priors import LEARNERS, Learner, Priors
from lda_fast.priors.slice import Gamma, Symmetric
from reference.gibbs import Problem

COUNTS = np.array([[1, 2, 0], [0, 1, 3], [2, 0, 1]])
SETUP = Path(__file__).parents[1] / "setup.py"


def test_a_document_emptied_by_filtering_keeps_its_row_and_gets_the_prior():
    with pytest.warns(LDAWarning, match="1 of 3 documents") as warnings:
        model = fixed(2, alpha=[1, 3]).fit(["cats purr", "the of and", "dogs bark"])
    assert len(warnings) == 1
    assert_rows_are_distributions(model.doc_topic_, (3, 2))
    np.testing.assert_allclose(model.doc_topic_[1], [0.25, 0.75])


@pytest.mark.parametrize(("counts", "n_topics"), [([[1]], 2), ([[2, 1], [0, 1]], 50)])
def test_a_variational_fit_takes_more_topics_and_threads_than_tokens(variational, counts, n_topics):
    model = fixed(n_topics, method=variational, n_jobs=8).fit(counts)
    assert_rows_are_distributions(model.topic_word_, (n_topics, len(counts[0])))
    assert_rows_are_distributions(model.doc_topic_, (len(counts), n_topics))


def test_every_sampler_refuses_weights(sampler):
    with pytest.raises(ValueError, match=r"row 0, column 1 has the count 0\.3"):
        fixed(2, method=sampler).fit([[1, 0.3]])


@pytest.mark.parametrize("dtype", ["?", "i1", "u2", "i4", "u4"])
def test_booleans_and_narrow_integers_fit_as_integers(dtype):
    counts = COUNTS.astype(dtype)
    assert_same_fit(fixed(2).fit(counts), fixed(2).fit(counts.astype(np.int64)))


@pytest.mark.parametrize("dtype", [int, float])
def test_repeated_indices_fit_and_score_as_their_sum_and_are_left_alone(method, dtype):
    matrix = sparse.csr_array((np.ones(3, dtype), [1, 0, 1], [0, 3]), shape=(1, 2))
    model = fixed(2, method=method).fit(matrix)
    assert_same_fit(model, fixed(2, method=method).fit([[1, 2]]))
    for call in (model.transform, model.perplexity, model.log_likelihood):
        np.testing.assert_array_equal(call(matrix), call([[1, 2]]))
    arrays = matrix.data, matrix.indices, matrix.indptr
    assert [array.tolist() for array in arrays] == [[1, 1, 1], [1, 0, 1], [0, 3]]


def test_new_documents_are_checked_as_those_of_a_fit_are():
    model, broken = fixed(2).fit(COUNTS), sparse.csr_array(COUNTS)
    broken.indices[1] = 3
    for call in (model.transform, model.perplexity, model.log_likelihood):
        with pytest.raises(ValueError, match="sparse matrix is broken"):
            call(broken)
        for value in (-3, np.nan, np.inf):
            with pytest.raises(ValueError, match="row 1, column 2"):
                call([[1, 1, 1], [1, 1, value]])


def test_a_generator_of_new_documents_is_read_once(texts):
    model = fixed(2).fit(texts)
    for call in (model.transform, model.perplexity):
        np.testing.assert_array_equal(call(iter(texts)), call(texts))


def test_a_variational_fit_keeps_counts_above_16_bits(variational):
    model = fixed(1, method=variational, beta=1).fit([[70_000, 30_000]])
    np.testing.assert_allclose(model.topic_word_, [[0.7, 0.3]], rtol=1e-2)


def run_mallet(command):
    with pytest.raises(SystemExit) as stop:
        mallet(command.split())
    assert not stop.value.code


def test_mallets_alpha_is_a_sum_going_in_and_one_for_each_topic_coming_out(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path, "docs.txt", "a x cats purr\nb x dogs bark\n")
    run_mallet("import-file --input docs.txt --output docs --keep-sequence")
    run_mallet("train-topics --input docs --num-topics 10 --alpha 5 --output-state state")
    assert b"#alpha : " + b"0.5 " * 10 + b"\n" in gzip.decompress(Path("state").read_bytes())
    assert read_state("state").alpha_.tolist() == [0.5] * 10
    words = {0: "cats", 1: "dogs"}
    gensim = pytest.importorskip("lda_fast.compat.gensim", exc_type=ImportError)
    wrapper = gensim.LdaMallet(None, [[(0, 2), (1, 1)]], 10, alpha=5, id2word=words, iterations=5)
    assert list(wrapper.alpha) == [0.5] * 10


@pytest.mark.parametrize("source", ["", "NA", "my file.txt"])
def test_a_blank_or_spaced_source_does_not_shift_the_columns_of_a_state(tmp_path, source):
    header = "#doc source pos typeindex type topic\n#alpha : 1 1\n#beta : 0.1\n"
    lines = f"0 {source} 0 0 cats 1\n1 {source} 0 1 dogs 0\n"
    model = read_state(write(tmp_path, "state", header + lines))
    assert model.top_words(1) == [["dogs"], ["cats"]]
    assert [topics.tolist() for topics in model.token_topics_] == [[1], [0]]


def test_a_blank_name_does_not_shift_the_columns_of_mallets_documents(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path, "docs.txt", "\tx\tcats purr\nb\tx\tdogs bark\n")
    run_mallet("import-file --input docs.txt --output docs --keep-sequence")
    run_mallet("train-topics --input docs --num-topics 2 --output-doc-topics t --output-state s")
    assert [len(line.split("\t")) for line in Path("t").read_text().splitlines()] == [4, 4]
    assert read_state("s").vocabulary_ == ("cats", "purr", "dogs", "bark")


def test_a_long_run_with_changing_priors_equals_one_from_fresh_sums(gibbs):
    counts, settings = synthetic(40, 30, 50)[0], {"method": gibbs, "random_state": 0}
    stopped = LDA(8, n_iter=1_000, **settings)
    stopped.fit(counts, callback=lambda step: step.iteration == 953)
    assert_same_fit(stopped.resume(counts), LDA(8, n_iter=1_000, **settings).fit(counts))


@pytest.mark.parametrize("beta", [0.01, 0.001])
def test_a_small_beta_gives_smoothed_topics_without_nan(sampler, beta):
    model = fixed(20, method=sampler, beta=beta, average=False).fit(np.eye(30))
    counts = np.eye(20)[np.concatenate(model.token_topics_)].T + beta
    np.testing.assert_allclose(model.topic_word_, counts / counts.sum(axis=1, keepdims=True))


def test_a_long_cvb0_run_leaves_no_negative_count():
    corpus, priors = Corpus.from_matrix(synthetic(20, 10, 15)[0]), Priors(np.full(40, 1e-4), 1e-6)
    engine = CVB0().start(Job(corpus, priors, 0, False), Workers(1, 0), Start())
    for number in range(1, 3_001):
        engine.step(number, priors)
    for table in engine.counts(priors):
        assert table.min() >= 0
        assert table.sum() == pytest.approx(corpus.n_tokens, rel=1e-3)


def test_cvb0_separates_topics_from_a_random_start():
    model = fixed(2, method="cvb0", init="random").fit([[9, 9, 0, 0], [0, 0, 9, 9]] * 5)
    assert sorted(map(sorted, model.top_words(2))) == [["0", "1"], ["2", "3"]]


def test_pyldavis_gets_float64_rows_that_sum_to_one(method, monkeypatch):
    stand_in = type("pyLDAvis", (), {"prepare": lambda *tables, **options: tables})
    monkeypatch.setitem(sys.modules, "pyLDAvis", stand_in)
    topic_word, doc_topic, *_ = fixed(2, method=method).fit(COUNTS).to_pyldavis()
    assert_rows_are_distributions(topic_word, (2, 3))
    assert_rows_are_distributions(doc_topic, (3, 2))


def test_a_model_file_holds_no_pickle_and_one_with_a_pickle_is_refused(texts, tmp_path):
    fixed(2).fit(texts).save(path := tmp_path / "model")
    with np.load(path, allow_pickle=False) as file:
        meta = file["meta.json"]
        arrays = {name: file[name] for name in file if name != "meta.json"}
    assert {array.dtype.kind for array in arrays.values()} <= set("iuf")
    with path.open("w+b") as file:
        with zipfile.ZipFile(file, "w") as zipped:
            zipped.comment = b"0" * archive.DIGEST_LENGTH
            zipped.writestr("meta.json", meta)
            for name, array in (arrays | {"alpha": arrays["alpha"].astype(object)}).items():
                np.save(content := io.BytesIO(), array)
                zipped.writestr(f"{name}.npy", content.getvalue())
        file.write(archive._digest(file))
    with pytest.raises(ModelFileError, match=r"alpha\.npy"):
        LDA.load(path)


def test_empty_documents_at_either_end_of_a_uci_file_are_kept(tmp_path):
    corpus = read(write(tmp_path, "docs.uci", "4\n2\n1\n2 1 3\n"))
    assert corpus.to_matrix().toarray().tolist() == [[0, 0], [3, 0], [0, 0], [0, 0]]


def test_a_word_repeated_in_a_matrix_market_row_is_summed(tmp_path):
    content = "%%MatrixMarket matrix coordinate integer general\n1 2 3\n1 2 1\n1 1 1\n1 2 4\n"
    assert read(write(tmp_path, "docs.mtx", content)).to_matrix().toarray().tolist() == [[1, 5]]


def test_the_kernels_do_not_use_numpys_c_api():
    assert b"_ARRAY_API" not in Path(find_spec("lda_fast._sampler").origin).read_bytes()


@pytest.mark.skipif(not SETUP.exists(), reason="needs the source tree")
def test_the_build_runs_cython_and_never_targets_its_own_cpu():
    assert "cythonize(" in SETUP.read_text()
    assert "=native" not in SETUP.read_text()
    assert not list((SETUP.parent / "lda_fast").rglob("*.c"))


def test_a_failed_import_of_the_kernels_shows_its_cause():
    script = """
import sys
class Broken:
    def find_spec(name, *_):
        if name == "lda_fast._sampler":
            raise ImportError("wrong architecture")
sys.meta_path.insert(0, Broken)
import lda_fast
"""
    assert python("-c", script, check=False).stderr.endswith("ImportError: wrong architecture\n")


def pick(weights, rng):
    running = weights.cumsum(axis=-1)
    return (running < rng.random((*running.shape[:-1], 1)) * running[..., -1:]).sum(axis=-1)


def sweeps_given_topics(topics, n_sweeps, fault):
    """Partially collapsed Gibbs on many chains at once."""
    rng, topics, chains = np.random.default_rng(n_sweeps), topics.copy(), np.arange(len(topics))
    for _ in range(n_sweeps):
        doc_topic, word_topic = STANDARD.counts(topics)
        shapes = word_topic + STANDARD.beta * (2 if fault == "beta doubled" else 1)
        phi = shapes if fault == "mean for a draw" else rng.gamma(shapes)
        phi /= phi.sum(axis=1, keepdims=True)
        for i, (d, w) in enumerate(zip(STANDARD.doc_of, STANDARD.words, strict=True)):
            doc_topic[chains, d, topics[:, i]] -= 1
            topics[:, i] = pick((doc_topic[:, d] + STANDARD.alpha) * phi[:, w], rng)
            doc_topic[chains, d, topics[:, i]] += 1
    return topics


@pytest.mark.parametrize("fault", [None, "beta doubled", "mean for a draw"])
def test_enumeration_catches_faults_in_the_draw_of_the_topics(fault):
    assert passes(STANDARD, partial(sweeps_given_topics, fault=fault), 10_000) == (fault is None)


def test_enumeration_catches_two_threads_with_stale_counts():
    rng = np.random.default_rng(0)
    swapped = Problem(STANDARD.docs[::-1], 3, STANDARD.alpha, STANDARD.beta)

    def sweeps(topics, n_sweeps):
        """Each document goes first, so neither sees the other's moves."""
        for _ in range(n_sweeps):
            pairs = (STANDARD, topics), (swapped, np.roll(topics, 3, axis=1))
            topics = np.hstack([problem.sweeps(own, 1, rng)[:, :3] for problem, own in pairs])
        return topics

    assert not passes(STANDARD, sweeps, 10_000)


def draw_topics(rng, alpha, shape):
    """For each of some corpora, the topics of its documents' tokens."""
    theta = rng.dirichlet(alpha, shape[:2])
    return pick(np.repeat(theta[:, :, None], shape[2], axis=2), rng).reshape(shape[0], -1)


def draw_words(rng, topics, n_words, beta):
    phi = rng.dirichlet(np.full(n_words, beta), (len(topics), 3))
    return pick(np.take_along_axis(phi, topics[:, :, None], axis=1), rng)


def statistics(topics, words):
    chosen = np.eye(3)[topics]
    doc_topic, totals = chosen.reshape(-1, 3, 4, 3).sum(axis=2), chosen.sum(axis=1)
    word_topic = np.einsum("cnw,cnk->cwk", np.eye(4)[words], chosen)
    cells = [np.count_nonzero(table, axis=(1, 2)) for table in (doc_topic, word_topic)]
    word_term = gammaln(word_topic + STANDARD.beta).sum(axis=(1, 2))
    return np.column_stack([totals[:, 0], *cells, (totals**2).sum(axis=1), word_term])


def joint_distribution_z(sampler, priors, n_chains):
    """Geweke's test: redrawing the words and sweeping, in turn, must keep the model's own law."""
    rng, alpha, beta = np.random.default_rng(0), STANDARD.alpha, STANDARD.beta
    fresh, topics = (draw_topics(rng, alpha, (n, 3, 4)) for n in (20_000, n_chains))
    for _ in range(5):
        words = draw_words(rng, topics, 4, beta)
        for chain, own in zip(topics, words, strict=True):
            corpus = corpus_of(Problem(own.reshape(3, 4), 4, alpha, beta))
            job = Job(corpus, priors, int(rng.integers(2**62)), isinstance(sampler, Gibbs))
            engine = sampler.start(job, Workers(1, 0), Start(chain.astype(np.uint16)))
            engine.step(1, priors)
            chain[:] = engine.snapshot()["topics"]
    expected = statistics(fresh, draw_words(rng, fresh, 4, beta))
    return np.abs(stats.ttest_ind(statistics(topics, words), expected).statistic).max()


@pytest.mark.parametrize("kernel", ["dense", "sparse"])
@pytest.mark.parametrize("kind", [Gibbs, PartialGibbs])
def test_an_exact_sampler_keeps_the_joint_distribution(kind, kernel):
    assert joint_distribution_z(kind(kernel), Priors(STANDARD.alpha, STANDARD.beta), 300) < 4.5


def test_the_joint_distribution_shows_a_wrong_alpha():
    assert joint_distribution_z(Gibbs(), Priors(3 * STANDARD.alpha, STANDARD.beta), 150) > 4.5


@pytest.mark.filterwarnings("ignore:These documents do not determine")
def test_the_true_log_joint_ranks_evenly_among_the_draws_of_a_fit(monkeypatch):
    rule = Symmetric(Gamma(2, 2 / 3))
    monkeypatch.setitem(LEARNERS, "SS", Learner(rule, rule))
    rng, ranks = np.random.default_rng(0), []
    for seed in range(80):
        alpha, beta = rng.gamma(2, 3 / 2, 2) / [3, 6]
        topics = draw_topics(rng, np.full(3, alpha), (1, 8, 10))
        docs = draw_words(rng, topics, 6, beta).reshape(8, 10)
        problem = Problem(docs, 6, np.full(3, alpha), beta)
        model = LDA(3, alpha=1, beta=0.5, priors="SS", n_iter=200, random_state=seed)
        history = model.fit(corpus_of(problem)).history_
        draws = [r["log_likelihood"] for r in history if r["iteration"] in (100, 150, 200)]
        ranks.append((draws < problem.log_joint(topics)).sum())
    assert stats.chisquare(np.bincount(ranks, minlength=4)).pvalue > FAILING_P


def test_a_documents_draws_do_not_depend_on_its_place():
    model = fixed(2).fit(COUNTS)
    batch = model.sample_proportions(COUNTS)
    np.testing.assert_array_equal(model.sample_proportions(COUNTS[::-1]), batch[::-1])
    np.testing.assert_array_equal(model.sample_proportions(COUNTS[[1, 1]]), batch[[1, 1]])
