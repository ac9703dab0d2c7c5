"""Documents that only the workers hold."""

import gzip
import pickle
import time
from pathlib import Path

import dask
import dask.array
import dask.bag
import dask.dataframe
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from clusters import assert_same_topics, chunked, cluster_of, kill
from helpers import assert_same_fit, fixed, on_the_grid, python, themed, write
from lda_fast import LDA, Corpus, Frame, LDAWarning, choose_k, read
from lda_fast.cli import main
from lda_fast.cluster import ClusterCorpus

TEXTS = [f"{text} rare{'x' * (d % 40)}" for d, text in enumerate(themed()["text"])]
THIRDS = [TEXTS[:50], TEXTS[50:220], TEXTS[220:]]


def assert_same_corpus(spread, local):
    assert (len(spread), spread.n_words, spread.n_tokens) == (
        len(local),
        local.n_words,
        local.n_tokens,
    )
    assert (spread.vocabulary, spread.tokenizer) == (local.vocabulary, local.tokenizer)
    assert [words for block in spread.blocks() for words in block] == list(local)
    assert not local.tokenizer or spread.tokenizer.too_common == local.tokenizer.too_common


@pytest.fixture
def parts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for i, texts in enumerate(THIRDS):
        Frame({"id": range(len(texts)), "body": texts}).to_csv(f"part{i}.csv")
    Frame({"body": TEXTS}).to_csv("all.csv")
    return [Path(f"part{i}.csv") for i in range(3)]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"min_df": 9, "max_df": 0.45},
        {"stop_words": ["cats"], "phrases": ["apples the pears"]},
        {"tokenizer": str.split, "stop_words": None},
    ],
)
def test_files_and_collections_are_the_corpus_of_them_all(client, parts, options):
    frame = dask.dataframe.from_pandas(pd.DataFrame({"n": 1, "body": TEXTS}), npartitions=4)
    futures = client.scatter([tuple(texts) for texts in THIRDS])
    bag = dask.bag.from_sequence(TEXTS, npartitions=20)
    local = Corpus.from_texts(TEXTS, **options)
    for source in (
        parts,
        "part*.csv",
        ["part[01].csv", parts[2]],
        frame,
        frame["body"],
        bag,
        futures,
    ):
        assert_same_corpus(ClusterCorpus(source, client, **options), local)


@pytest.mark.parametrize("options", [{}, {"stop_words": ["the"], "min_df": 9}])
def test_lists_of_tokens(client, options):
    documents = [text.split() for text in TEXTS]
    spread = ClusterCorpus(dask.bag.from_sequence(documents, npartitions=3), client, **options)
    assert_same_corpus(spread, Corpus.from_tokens(documents, **options))


def test_counts_of_every_kind(client, tmp_path):
    counts, words = on_the_grid()[:200], [f"w{9 * w % 1501}" for w in range(1500)]
    array = dask.array.from_array(counts.toarray(), chunks=(70, 400))
    local = Corpus.from_matrix(counts, words)
    for i in range(2):
        sparse.save_npz(tmp_path / f"{i}.npz", counts[100 * i : 100 * i + 100])
    listed = write(tmp_path, "words", "\n".join(words))
    frame = dask.dataframe.from_pandas(pd.DataFrame(counts.toarray(), columns=words), npartitions=2)
    for arguments in (
        (array, words),
        (array.map_blocks(sparse.csr_matrix), words),
        (frame, None),
        (tmp_path / "*.npz", listed),
    ):
        assert_same_corpus(ClusterCorpus(arguments[0], client, arguments[1]), local)
    assert_same_corpus(ClusterCorpus(array, client), Corpus.from_matrix(counts))


def test_anndata_that_holds_a_dask_array(client):
    counts, words = on_the_grid()[:200], [f"w{9 * w % 1501}" for w in range(1500)]
    array = dask.array.from_array(counts.toarray(), chunks=(70, 400))
    cells = pytest.importorskip("anndata").AnnData(array, var=pd.DataFrame(index=words))
    assert_same_corpus(ClusterCorpus(cells, client), Corpus.from_matrix(counts, words))


def test_counts_are_joined_by_their_words_or_else_by_column(client, tmp_path):
    bare = [write(tmp_path, "a.ldac", "1 0:2\n"), write(tmp_path, "b.ldac", "2 1:1 3:1\n")]
    assert_same_corpus(
        ClusterCorpus(bare, client), Corpus.from_matrix([[2, 0, 0, 0], [0, 1, 0, 1]])
    )
    write(tmp_path, "a.vocab", "z\ny\n")
    with pytest.raises(ValueError, match=r"a\.ldac holds counts with a vocabulary, but .*b\.ldac"):
        ClusterCorpus(bare, client)
    write(tmp_path, "b.vocab", "y\nz\nx\nw\n")
    joined = Corpus.from_matrix([[2, 0, 0, 0], [1, 0, 0, 1]], list("zyxw"))
    assert_same_corpus(ClusterCorpus(bare, client), joined)


def test_files_as_users_save_them(client, parts):
    Path("part0.csv").write_bytes(
        b"\xef\xbb\xbfBody;n\r\n" + "".join(f"{t};1\r\n" for t in THIRDS[0]).encode()
    )
    Path("part1.csv.gz").write_bytes(gzip.compress(Path("part1.csv").read_bytes()))
    Path("none.csv").write_text("id,body\n")
    Path("zero.csv").touch()
    pd.DataFrame({"body": THIRDS[2]}).to_parquet("part2.parquet")
    files = ["none.csv", "part0.csv", "zero.csv", "part1.csv.gz", "part2.parquet"]
    for options in ({}, {"text_column": "body"}):
        assert_same_corpus(ClusterCorpus(files, client, **options), Corpus.from_texts(TEXTS))


def test_empty_partitions_count_for_nothing(client):
    frame = dask.dataframe.from_pandas(
        pd.DataFrame({"body": TEXTS, "n": range(300)}), npartitions=6
    )
    later = frame[frame.n >= 120]
    bag = dask.bag.from_sequence(range(300), npartitions=6).filter(lambda d: d >= 120)
    expected = fixed(3).fit(TEXTS[120:])
    for source in (later, later["body"], bag.map(TEXTS.__getitem__)):
        model = fixed(3, client=client).fit(source)
        assert_same_topics(model, expected)
        found = client.compute(model.transform(source)).result()
        np.testing.assert_array_equal(found, expected.transform(TEXTS[120:]))
    with pytest.raises(ValueError, match="no documents"):
        fixed(3, client=client).fit(frame[frame.n < 0])


def test_bad_input_is_named(client, parts):
    write(Path(), "other.csv", "text\ncats and dogs\n")
    write(Path(), "latin.csv", b"body\ncaf\xe9\n")
    bad = np.ones((6, 2))
    bad[4, 1] = -1
    for source, options, message in [
        ("nothing*.csv", {}, r"no file that matches .*nothing"),
        ([], {}, "no files or partitions"),
        ([["a"]], {}, "can go straight to fit"),
        ([*parts, "other.csv"], {}, r"part0.csv holds .*'body', but .*other.csv .*'text'"),
        ([*parts, "latin.csv"], {}, r"latin\.csv.*encoding"),
        (parts, {"text_column": "title"}, r"part\d.csv.*title"),
        (parts, {"phrases": True}, "List them instead"),
        (parts, {"vocabulary": ["a"]}, "vocabulary is for count matrices"),
        (dask.array.from_array(bad, chunks=3), {}, "in partition 1: row 1, column 1"),
        (dask.array.ones((2, 2, 2)), {}, "documents by words"),
        (dask.array.ones((2, 2)), {"min_df": 2}, "applies to text"),
        (chunked(np.ones((1, 2))) + chunked(np.ones((1, 3))), {}, "2 columns, but partition 1"),
        (dask.bag.from_sequence(["a cat", None], npartitions=1), {}, "partition 0: document 1"),
    ]:
        with pytest.raises(ValueError, match=message):
            ClusterCorpus(source, client, **options)
    with pytest.raises(FileNotFoundError, match="missing"):
        ClusterCorpus([*parts, "missing.csv"], client)
    with pytest.raises(TypeError, match="id_column"):
        ClusterCorpus(parts, client, id_column="id")
    with pytest.raises(TypeError, match="cannot be pickled"):
        pickle.dumps(ClusterCorpus(parts, client))


def test_the_workers_warnings_reach_the_client(client, tmp_path):
    write(tmp_path, "docs/a.txt", "cats and dogs")
    write(tmp_path, "docs/b.pdf", "")
    with pytest.warns(LDAWarning, match="Skipped the files"):
        ClusterCorpus(tmp_path / "docs", client)


def test_a_partition_that_changes_or_is_gone_is_noticed(parts):
    model = fixed(3).fit(TEXTS)
    with cluster_of(1) as client:
        corpus = ClusterCorpus(parts, client)
        scattered = ClusterCorpus(client.scatter([tuple(TEXTS)]), client)
        Frame({"body": THIRDS[0][::-1]}).to_csv(parts[0])
        [before] = client.run(kill)
        while set(client.nthreads()) in ({before}, set()):
            time.sleep(0.05)
        for use in (fixed(3).fit, lambda data: client.compute(model.transform(data)).result()):
            with pytest.raises(ValueError, match="changed since they were first read"):
                use(corpus)
            with pytest.raises(ValueError, match="make the ClusterCorpus again"):
                use(scattered)
    with pytest.raises(ValueError, match="client is closed"):
        model.perplexity(corpus)


def test_a_pattern_in_a_folder_whose_name_looks_like_one(client, tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, "d[1]/a.txt", "cats and dogs\n").parent)
    assert len(ClusterCorpus("*.txt", client)) == 1


def test_what_would_be_misread_is_refused(client, parts):
    with pytest.raises(ValueError, match="names a file"):
        fixed(3, client=client).fit(list(map(str, parts)))
    for data in (ClusterCorpus(parts, client), dask.bag.from_sequence(TEXTS)):
        with pytest.raises(ValueError, match="needs documents in memory"):
            choose_k(data, [2, 3], client=client)


def test_a_model_reads_new_documents_as_it_does_in_memory(client, parts):
    model = fixed(3, client=client).fit(Corpus.from_texts(TEXTS[:100], phrases=["cats the dogs"]))
    with pytest.warns(LDAWarning, match="Ignored") as local:
        expected = model.transform([*TEXTS, "zebras"]), model.perplexity([*TEXTS, "zebras"])
    write(Path(), "part3.csv", "body\nzebras\n")
    for source in ([*parts, Path("part3.csv")], "part*.csv"):
        if isinstance(source, str):
            source = ClusterCorpus(source, client, text_column="body", min_df=9)
        else:
            write(Path(), "part3.csv", "text\nzebras\n")
        with pytest.warns(LDAWarning, match=str(local[0].message)):
            np.testing.assert_array_equal(
                client.compute(model.transform(source)).result(), expected[0]
            )
        with pytest.warns(LDAWarning, match=str(local[0].message)):
            assert model.perplexity(source) == pytest.approx(expected[1], rel=0.02)
        write(Path(), "part3.csv", "body\nzebras\n")


@pytest.mark.filterwarnings("ignore:These documents do not determine")
def test_a_stored_checkpoint_resumes(client, texts):
    model = LDA.load(Path(__file__).parent / "data" / "v5-cluster.lda")
    model.client = client
    assert model.resume(dask.bag.from_sequence(texts, npartitions=2)).n_iter_ == 20
    assert sorted(model.top_words(1)) == [["apples"], ["cats"]]


def train(capsys, *arguments):
    common = "--topics 3 --output model.lda --seed 0 --priors fixed --iterations 20"
    with pytest.raises(SystemExit) as stop:
        main(["train", *common.split(), *map(str, arguments)])
    return stop.value.code or 0, capsys.readouterr().err


def test_the_command_line(client, parts, capsys):
    scheduler, expected = ("--scheduler", client.scheduler.address), fixed(3).fit(read("all.csv"))
    assert train(capsys, "all.csv", *scheduler, "--proportions", "p.csv")[0] == 0
    assert_same_fit(LDA.load("model.lda"), expected)
    assert train(capsys, *parts, *scheduler, "--checkpoint", "run", "--iterations", 6)[0] == 0
    status, err = train(
        capsys, "part*.csv", *scheduler, "--checkpoint", "run", "--report", "r.html"
    )
    assert (status, "Resuming from run at iteration 6" in err) == (0, True)
    assert_same_topics(LDA.load("model.lda"), expected)
    assert LDA.load("model.lda")._model.tokenizer.text_columns == ("body",)
    for arguments, message in [
        (parts, "only --scheduler takes several"),
        ((*parts, *scheduler, "--proportions", "p.csv"), "use infer on each file"),
        ((*parts, *scheduler, "--stream"), "not both"),
        ((*parts, *scheduler, "--method", "cvb0"), "runs on one machine"),
        (("part*.csv", *scheduler, "--output", "part1.csv"), "would overwrite"),
        (("missing.csv", *scheduler), "missing.csv: No such file"),
    ]:
        status, err = train(capsys, *arguments)
        assert status > 0
        assert message in err
        assert len(err.splitlines()) == 1


def test_dask_is_imported_only_for_a_cluster():
    code = (
        "import sys, lda_fast; lda_fast.LDA(1, n_iter=1).fit([[1]]); print('dask' in sys.modules)"
    )
    assert python("-c", code).stdout.strip() == "False"
    hidden = "import sys; sys.modules['distributed'] = None; import lda_fast.cluster"
    assert 'pip install "lda_fast[dask]"' in python("-c", hidden, check=False).stderr
