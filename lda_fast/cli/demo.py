"""The demo, on real text that every user already has: SciPy's docstrings."""

import importlib
import inspect
import re
import warnings
from pathlib import Path

import click
import numpy as np

from lda_fast import LDA, Corpus
from lda_fast.cli import options as shared
from lda_fast.cli.output import check_outputs, describe, note, print_topics

REPORT = "lda-fast-demo.html"
SUBPACKAGES = (
    *("cluster.hierarchy", "fft", "integrate", "interpolate", "io", "linalg", "ndimage"),
    *("optimize", "signal", "sparse", "sparse.csgraph", "sparse.linalg", "spatial"),
    *("spatial.distance", "special", "stats"),
)
# From these headings on, a docstring is citations and code.
END_OF_PROSE = re.compile(r"^(?:References|Examples)\n-+$", re.MULTILINE)
# Formulas, names from code and directives, and the table of backends that many docstrings share.
NOT_PROSE = re.compile(
    r"\*\*Array API Standard Support.*|\.\. [\w-]+::|:\w+:|`+[^`]*`+|\\[A-Za-z]+|\w*_\w*", re.DOTALL
)


@click.command()
@click.option("--topics", "n_topics", type=int, default=20, help="The number of topics.")
@click.option("--seed", type=int, default=0)
@click.option("--output", type=shared.PATH, help=f"The report to write.  [default: {REPORT}]")
@shared.words_option
@shared.json_option
def demo(n_topics: int, seed: int, output: Path | None, n_words: int, as_json: bool) -> None:
    """Find the topics in the docstrings of the installed SciPy.

    With the report extra installed, it also writes a report.

    \b
    Example:
      lda-fast demo --topics 30
    """
    model = LDA(n_topics, random_state=seed)
    check_outputs({"--output": output}, [])
    note("Reading the docstrings of SciPy's functions and classes")
    texts, subpackages, names = scipy_docstrings()
    corpus = Corpus.from_texts(texts, max_df=0.2, ids=names, metadata={"subpackage": subpackages})
    describe(corpus)
    model.fit(corpus)
    try:
        page = model.report(output or REPORT, by="subpackage", title="SciPy's docstrings")
    except (ModuleNotFoundError, OSError) as error:
        if output:
            raise
        outcome = f"No report was written: {error}"
    else:
        outcome = f"Open {page} in a browser to explore them."
    note("Each topic is shown with the subpackage that uses it most.")
    print_topics(model, model.top_words(n_words), as_json, label_topics(model, corpus, subpackages))
    note(outcome)


def scipy_docstrings() -> tuple[list[str], list[str], list[str]]:
    """The prose of each public object's docstring, its subpackage, and its name."""
    labels, names = {}, {}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # some of the names are deprecated
        for subpackage in SUBPACKAGES:
            module = importlib.import_module(f"scipy.{subpackage}")
            for name in module.__all__:
                member = getattr(module, name)
                if callable(member) and (docstring := inspect.getdoc(member)):
                    prose = NOT_PROSE.sub(" ", END_OF_PROSE.split(docstring)[0])
                    if len(prose.split()) >= 20:
                        labels[prose], names[prose] = subpackage, name
    return list(labels), list(labels.values()), list(names.values())


def label_topics(model: LDA, corpus: Corpus, labels: list[str]) -> list[str]:
    """For each topic, the label that holds most of its tokens."""
    names, label_ids = np.unique(labels, return_inverse=True)
    tokens = np.zeros((len(names), model.n_topics))
    np.add.at(tokens, label_ids, model.doc_topic_ * corpus.doc_lengths[:, None])
    return [str(name) for name in names[tokens.argmax(axis=0)]]
