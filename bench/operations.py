"""Each public operation: a generator that sets up and yields our call, and then the peer's."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from importlib import import_module

import numpy as np
import pandas as pd
import scipy
from sklearn.feature_extraction.text import CountVectorizer

from bench import peers
from bench.analysis import by_tomotopy
from bench.jobs import Job
from bench.shapes import SHAPES, Case, Shape
from lda_fast import LDA, Corpus, read

SWEEPS, PASSES = 30, 3
MOST_IN_A_CELL = 32_767  # characters of a workbook


@dataclass(frozen=True)
class Operation:
    name: str
    peer: str
    calls: Callable[[Case], Iterator[Callable[[], object]]]
    tokens: float  # that the peer gets through in a few seconds, at a small K
    by_topics: bool = True  # its time grows with K
    applies: Callable[[Shape, int], bool] = lambda shape, n_topics: True


OPERATIONS: list[Operation] = []


def add(name: str, peer: str, calls, *arguments, **options) -> None:
    OPERATIONS.append(Operation(name, peer, partial(calls, *arguments), **options))


def run(*command, cwd=None) -> None:
    path = f"{peers.mallet_home() / 'bin'}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "_JAVA_OPTIONS": "-Xmx8g"}  # MALLET asks for 1 GB
    subprocess.run(
        list(map(str, command)), cwd=cwd, env=environment, capture_output=True, check=True
    )


# Starting, reading and splitting


def importing(case):
    for module in ("lda_fast", "sklearn.decomposition"):
        yield partial(run, sys.executable, "-c", f"import {module}")


def vectorize(texts):
    return CountVectorizer(stop_words="english").fit_transform(texts)


def reading_table(suffix, write, read_frame, case):
    path = case.folder / f"table.{suffix}"
    write(pd.DataFrame({"id": range(case.n_docs), "text": case.texts, "year": 2000}), path)
    yield partial(read, path)
    yield lambda: vectorize(read_frame(path)["text"])


def write_lines(case):
    (path := case.folder / "docs.txt").write_text("\n".join(case.texts) + "\n")
    return path


def reading_lines(case):
    yield partial(read, path := write_lines(case))
    yield lambda: vectorize(path.read_text().splitlines())


def reading_folder(case):
    from sklearn.datasets import load_files

    (folder := case.folder / "files" / "all").mkdir(parents=True, exist_ok=True)
    for d, text in enumerate(case.texts):
        (folder / f"{d}.txt").write_text(text)
    yield partial(read, folder.parent)
    yield lambda: vectorize(load_files(folder.parent, encoding="utf-8").data)


def reading_counts(name, kind, case):
    reader, path = getattr(import_module("gensim.corpora"), kind), case.folder / name
    reader.serialize(
        str(path), case.bags, dict(enumerate(case.words[: case.counts.indices.max() + 1]))
    )
    yield partial(read, path)
    yield lambda: list(reader(str(path)))


def reading_npz(case):
    from lda.utils import matrix_to_lists

    scipy.sparse.save_npz(path := case.folder / "counts.npz", case.counts)
    yield partial(read, path)
    yield lambda: matrix_to_lists(scipy.sparse.load_npz(path))


def splitting(case):
    yield partial(Corpus.from_texts, case.texts)
    yield partial(vectorize, case.texts)


def numbering(case):
    yield partial(Corpus.from_tokens, case.tokens)
    yield partial(CountVectorizer(analyzer=iter).fit_transform, case.tokens)


TEXT = {"tokens": 1e6, "by_topics": False}
add("import", "scikit-learn", importing, **TEXT, applies=lambda s, k: (s.n_docs, k) == (200, 17))
add("read: lines", "CountVectorizer", reading_lines, **TEXT)
for format, write, read_frame in (
    ("csv", partial(pd.DataFrame.to_csv, index=False), pd.read_csv),
    ("tsv", partial(pd.DataFrame.to_csv, index=False, sep="\t"), pd.read_table),
    (
        "jsonl",
        partial(pd.DataFrame.to_json, orient="records", lines=True),
        partial(pd.read_json, lines=True),
    ),
    ("parquet", pd.DataFrame.to_parquet, pd.read_parquet),
):
    add(f"read: {format}", "pandas, and the same", reading_table, format, write, read_frame, **TEXT)
add(
    "read: excel",
    "pandas, and the same",
    reading_table,
    "xlsx",
    partial(pd.DataFrame.to_excel, index=False),
    partial(pd.read_excel, engine="calamine"),
    tokens=3e5,
    by_topics=False,
    applies=lambda shape, _: 20 * shape.length < MOST_IN_A_CELL,
)
add("read: files", "load_files, and the same", reading_folder, tokens=2e5, by_topics=False)
for format, name, kind in (
    ("ldac", "counts.ldac", "BleiCorpus"),
    ("uci", "counts.uci", "UciCorpus"),
    ("mtx", "counts.mm", "MmCorpus"),
):
    add(f"read: {format}", "gensim", reading_counts, name, kind, tokens=5e5, by_topics=False)
add("read: npz", "SciPy and lda", reading_npz, **TEXT)
add("from_texts", "CountVectorizer", splitting, **TEXT)
add("from_tokens", "CountVectorizer", numbering, **TEXT)


# Fitting


def in_tomotopy(case, n_sweeps):
    import tomotopy

    model = tomotopy.LDAModel(k=case.n_topics, alpha=case.priors["alpha"], eta=case.priors["beta"])
    for words in case.tokens:
        model.add_doc(words)
    model.train(n_sweeps, workers=1)
    return model


def setting_up(case):
    yield partial(case.unfitted(n_iter=0, init="random", priors="fixed").fit, case.tokens)
    yield partial(in_tomotopy, case, 0)


def fitting(method, peer, passes, case):
    counts = scipy.sparse.csr_array(case.counts[:, case.counts.getnnz(axis=0) > 0])
    plain = {"init": "random", "priors": "fixed", "average": False}
    yield partial(case.unfitted(method=method, n_iter=passes, **plain).fit, counts)
    peer = peer or ("tomotopy" if case.n_topics < 200 else "mallet")
    job = Job(counts, case.n_topics, (passes,), learn_priors=False, **case.priors)
    yield lambda: list(peers.PEERS[peer](job)).pop()


def beside_the_fit(case):
    yield partial(case.unfitted(n_iter=0, init="random").fit, case.counts)
    yield partial(case.unfitted().fit, case.counts)


add("set-up of counts", "our whole default fit", beside_the_fit, tokens=1e6)
add("set-up", "tomotopy", setting_up, tokens=2e6)
for method in ("gibbs", "partial_gibbs", "polya_urn"):
    add(f"fit: {method}", "tomotopy or MALLET", fitting, method, None, SWEEPS, tokens=2e6)
add("fit: cvb0", "topica", fitting, "cvb0", "topica_cvb0", SWEEPS // 3, tokens=1e6)
for method in ("sdm", "scvb0", "svb"):
    add(f"fit: {method}", "scikit-learn", fitting, method, "sklearn_online", PASSES, tokens=1e5)
add("fit: vb", "scikit-learn", fitting, "vb", "sklearn_batch", PASSES, tokens=1e5)


# Using a model


@lru_cache(1)
def trained(name: str, n_topics: int) -> LDA:
    """Of all the words, and of up to a million tokens."""
    shape = SHAPES[name]
    case = Case(name, n_topics, min(shape.n_docs, 10**6 // shape.length), None)
    corpus = Corpus.from_matrix(case.counts, case.words)
    return case.unfitted(n_iter=20, priors="fixed").fit(corpus)


def sklearn_class(original: bool):
    module = import_module("sklearn.decomposition" if original else "lda_fast.compat.sklearn")
    return module.LatentDirichletAllocation


def unfitted_sklearn(case, original: bool, **settings):
    alpha, beta = case.priors.values()
    priors = {"doc_topic_prior": min(alpha, 1), "topic_word_prior": beta}
    return sklearn_class(original)(case.n_topics, random_state=0, **priors, **settings)


@lru_cache(1)
def weights_of(name: str, n_topics: int):
    """The same topics, for scikit-learn and gensim."""
    weights = trained(name, n_topics).topic_word_counts_ + SHAPES[name].beta
    digamma = scipy.special.digamma
    return weights, np.exp(digamma(weights) - digamma(weights.sum(axis=1, keepdims=True)))


def in_sklearn(case, original: bool = True):
    model = unfitted_sklearn(case, original)
    model.components_, model.exp_dirichlet_component_ = weights_of(case.name, case.n_topics)
    model.doc_topic_prior_, model.topic_word_prior_ = case.priors.values()
    model.n_features_in_ = case.shape.n_words
    return model


def using(method, one, drop_in, case):
    ours = in_sklearn(case, original=False) if drop_in else trained(case.name, case.n_topics)
    counts = case.counts[:1] if one else case.counts
    getattr(ours, method)(counts[:1])
    yield partial(getattr(ours, method), counts)
    yield partial(getattr(in_sklearn(case), method), counts)


def transforming_text(case):
    (model := trained(case.name, case.n_topics)).transform(text := case.texts[:1])
    yield partial(model.transform, text)
    vectorizer, theirs = CountVectorizer(vocabulary=case.words).fit(text), in_sklearn(case)
    yield lambda: theirs.transform(vectorizer.transform(text))


def scoring_coherence(case):
    yield case.model.coherence
    yield partial(by_tomotopy, case.model.top_words(10), in_tomotopy(case, 0), "c_npmi")


def storing(loading, case):
    path = str(case.folder / "model")
    case.model.save(path)
    yield partial(LDA.load if loading else case.model.save, path)
    (model := in_tomotopy(case, 3)).save(path)
    yield partial(model.load if loading else model.save, path)


def reporting(case):
    import pyLDAvis

    def real(topics):
        return pyLDAvis.js_PCoA(topics).real

    model, corpus, path = case.model, case.corpus, case.folder / "report.html"
    yield partial(model.report, path)
    tables = (model.topic_word_, model.doc_topic_, corpus.doc_lengths, corpus.vocabulary)
    prepare = partial(pyLDAvis.prepare, *tables, corpus.word_totals(), n_jobs=1, mds=real)
    yield lambda: pyLDAvis.save_html(prepare(), str(path))


add("transform", "scikit-learn", using, "transform", False, False, tokens=3e5)
add("transform: one row", "scikit-learn", using, "transform", True, False, tokens=1)
add("transform: one text", "scikit-learn", transforming_text, tokens=1)
add("perplexity", "scikit-learn", using, "perplexity", False, False, tokens=3e5)
add("coherence", "tomotopy", scoring_coherence, tokens=1e6, applies=lambda _, k: k < 1000)
add("save", "tomotopy", storing, False, tokens=1e6)
add("load", "tomotopy", storing, True, tokens=1e6)
add("report", "pyLDAvis", reporting, tokens=1e6, applies=lambda _, k: 2 < k < 100)


# The command line, and lda-fast-mallet

OURS = {
    "train": "train docs.txt --topics {k} --output m --iterations {n} --seed 1 --min-df 1",
    "infer": "infer m docs.txt --output out.csv",
    "evaluate": "evaluate m docs.txt",
}
IMPORT = (
    "import-file --input docs.txt --line-regex (.*) --name 0 --label 0 --data 1 --keep-sequence"
)
MALLET = {
    "train": [
        f"{IMPORT} --output docs",
        "train-topics --input docs --num-topics {k} --num-iterations {n} --random-seed 1 "
        "--inferencer-filename i --evaluator-filename e",
    ],
    "infer": [
        f"{IMPORT} --use-pipe-from docs --output new",
        "infer-topics --inferencer i --input new --output-doc-topics out.txt",
    ],
    "evaluate": [
        f"{IMPORT} --use-pipe-from docs --output new",
        "evaluate-topics --evaluator e --input new --output-prob out.txt",
    ],
}


def commanding(program, name, case):
    """Training comes first, and leaves the files that the others use."""
    for own in (program, "mallet"):
        commands = {n: [c] for n, c in OURS.items()} if own == "lda-fast" else MALLET
        path = shutil.which(own) or peers.mallet_home() / "bin" / own

        def call(name, commands=commands, path=path, folder=case.folder / own):
            for command in commands[name]:
                run(path, *command.format(k=case.n_topics, n=100).split(), cwd=folder)

        if not (case.folder / own).exists():
            (case.folder / own).mkdir()
            shutil.copy(write_lines(case), case.folder / own)
            if name != "train":
                call("train")
        yield partial(call, name)


for program in ("lda-fast", "lda-fast-mallet"):
    for name in MALLET:
        add(f"{program} {name}", "MALLET", commanding, program, name, tokens=5e5)


# The drop-ins for Python


def fitting_sklearn(case):
    for original in (False, True):
        yield partial(unfitted_sklearn(case, original).fit, case.counts)


def adding_to_sklearn(case):
    for original in (False, True):
        model = unfitted_sklearn(case, original).partial_fit(case.counts[:2])
        yield partial(model.partial_fit, case.counts[:128])


def gensim_model(case, original: bool, bags=None):
    module = import_module("gensim.models" if original else "lda_fast.compat.gensim")
    alpha, beta = case.priors.values()
    words = dict(enumerate(case.words))
    return partial(module.LdaModel, bags, case.n_topics, words, alpha=alpha, eta=beta)


def fitting_gensim(case):
    for original in (False, True):
        yield gensim_model(case, original, case.bags)


def using_gensim(one, case):
    for original in (False, True):
        model = gensim_model(case, original)()
        model.state.sstats[:] = weights_of(case.name, case.n_topics)[0] - case.shape.beta
        model.sync_state()
        model[case.bags[0]]
        yield (lambda m=model: m[case.bags[0]]) if one else (lambda m=model: list(m[case.bags]))


def unfitted_lda(case, original: bool):
    module = import_module("lda" if original else "lda_fast.compat.lda")
    return module.LDA(case.n_topics, 100, *case.priors.values(), random_state=0)


def fitting_lda(case):
    for original in (False, True):
        yield partial(unfitted_lda(case, original).fit, case.counts)


def using_lda(case):
    for original in (False, True):
        model = unfitted_lda(case, original)
        model.components_ = trained(case.name, case.n_topics).topic_word_
        model.transform(case.counts[:1, :9])
        yield partial(model.transform, case.counts)


def modest(shape: Shape, n_topics: int) -> bool:
    """The original takes minutes for two documents that are longer."""
    return shape.length * n_topics < 1e7


add("sklearn: fit", "scikit-learn", fitting_sklearn, tokens=5e4, applies=modest)
add("sklearn: partial_fit", "scikit-learn", adding_to_sklearn, tokens=3e5)
add("sklearn: transform", "scikit-learn", using, "transform", False, True, tokens=3e5)
add("sklearn: transform one", "scikit-learn", using, "transform", True, True, tokens=1)
add("sklearn: perplexity", "scikit-learn", using, "perplexity", False, True, tokens=3e5)
add("gensim: LdaModel", "gensim", fitting_gensim, tokens=3e5)
add("gensim: model[corpus]", "gensim", using_gensim, False, tokens=1e5)
add("gensim: model[bow]", "gensim", using_gensim, True, tokens=1)
add("lda: fit", "lda", fitting_lda, tokens=2e5, applies=modest)
add("lda: transform", "lda", using_lda, tokens=1e5, applies=modest)
