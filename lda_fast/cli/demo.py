"""Real text that every user already has: SciPy's docstrings, labelled by subpackage."""

import importlib
import inspect
import re
import warnings

import numpy as np

from lda_fast import LDA, Corpus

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


def scipy_docstrings() -> tuple[list[str], list[str]]:
    """The prose of each public object's docstring, and its subpackage."""
    labels = {}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # some of the names are deprecated
        for subpackage in SUBPACKAGES:
            module = importlib.import_module(f"scipy.{subpackage}")
            for name in module.__all__:
                member = getattr(module, name)
                if callable(member) and (docstring := inspect.getdoc(member)):
                    prose = NOT_PROSE.sub(" ", END_OF_PROSE.split(docstring)[0])
                    if len(prose.split()) >= 20:
                        labels[prose] = subpackage
    return list(labels), list(labels.values())


def label_topics(model: LDA, corpus: Corpus, labels: list[str]) -> list[str]:
    """For each topic, the label that holds most of its tokens."""
    names, label_ids = np.unique(labels, return_inverse=True)
    tokens = np.zeros((len(names), model.n_topics))
    np.add.at(tokens, label_ids, model.doc_topic_ * corpus.doc_lengths[:, None])
    return [str(name) for name in names[tokens.argmax(axis=0)]]
