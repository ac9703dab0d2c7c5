"""Each drop-in beside its original: the same calls, at the original's default settings.

python -m bench.drop_ins imdb linuxdoc
"""

import argparse
import logging
import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from itertools import islice, product
from pathlib import Path
from string import ascii_lowercase

import numpy as np
from scipy import sparse

from bench import corpora, peers, scoring
from bench.analysis import timed
from bench.tables import print_header, print_row
from lda_fast.compat.mallet import read_state

LDA_TOPICS = 20  # it has no default


def by_sklearn(counts, original: bool):
    module = import_module("sklearn.decomposition" if original else "lda_fast.compat.sklearn")
    seconds, model = timed(module.LatentDirichletAllocation(random_state=0).fit, counts)
    return seconds, model.components_, np.full(model.n_components, model.doc_topic_prior_)


def by_gensim(counts, original: bool):
    from gensim.matutils import Sparse2Corpus

    module = import_module("gensim.models" if original else "lda_fast.compat.gensim")
    bags = Sparse2Corpus(sparse.csr_matrix(counts), documents_columns=False)
    bags = [[(int(w), int(n)) for w, n in bag] for bag in bags]
    words = {w: str(w) for w in range(counts.shape[1])}
    seconds, model = timed(module.LdaModel, bags, id2word=words, random_state=0)
    return seconds, model.get_topics(), model.alpha


def by_lda(counts, original: bool):
    module = import_module("lda" if original else "lda_fast.compat.lda")
    seconds, model = timed(module.LDA(LDA_TOPICS, random_state=0).fit, sparse.csr_matrix(counts))
    return seconds, model.topic_word_, np.full(LDA_TOPICS, model.alpha)


def by_mallet(counts, original: bool):
    """Import, train with the usual outputs, and infer the documents' proportions."""
    folder = peers.mallet_home() / "bin"
    program = folder / "mallet" if original else shutil.which("lda-fast-mallet")
    words = list(map("".join, islice(product(ascii_lowercase, repeat=5), counts.shape[1])))
    commands = [
        "import-file --input docs.txt --output docs --keep-sequence",
        "train-topics --input docs --random-seed 1 --output-state state.gz --output-topic-keys k "
        "--output-doc-topics d --inferencer-filename inferencer",
        "infer-topics --inferencer inferencer --input docs --output-doc-topics inferred",
    ]
    with tempfile.TemporaryDirectory() as work:
        docs = (" ".join(words[w] for w in doc) for doc in scoring.documents(counts))
        Path(work, "docs.txt").write_text("".join(f"{d} x {doc}\n" for d, doc in enumerate(docs)))
        environment = os.environ | {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"}
        run = partial(subprocess.run, cwd=work, env=environment, capture_output=True, check=True)
        seconds = sum(timed(run, [program, *command.split()])[0] for command in commands)
        model = read_state(Path(work, "state.gz"))
    return seconds, model.topic_word_[:, np.argsort(model.vocabulary_)], model.alpha_


TOOLS = {"sklearn": by_sklearn, "gensim": by_gensim, "lda": by_lda, "mallet": by_mallet}


@contextmanager
def one_core():
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    yield
    os.sched_setaffinity(0, cores)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+")
    parser.add_argument("--tools", nargs="+", choices=TOOLS, default=list(TOOLS))
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    columns = ("Original, s", "Ours, s", "Ratio", "On one core", "Perplexity, ours / original")
    print_header("Original", "Corpus", "K", *columns)
    for source in arguments.corpora:
        name, counts = corpora.load(source)
        train, test = scoring.hold_out(counts)
        for tool in arguments.tools:
            theirs, ours = (TOOLS[tool](train, original) for original in (True, False))
            with one_core():
                alone = TOOLS[tool](train, original=False)[0]
            scores = [
                scoring.perplexity(topics / topics.sum(axis=1, keepdims=True), alpha, test)
                for _, topics, alpha in (ours, theirs)
            ]
            times = (theirs[0], ours[0], theirs[0] / ours[0], theirs[0] / alone)
            figures = *(f"{x:.1f}" for x in times), "{:.0f} / {:.0f}".format(*scores)
            print_row(tool, name, len(ours[2]), *figures)


if __name__ == "__main__":
    main()
