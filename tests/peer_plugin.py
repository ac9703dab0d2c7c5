"""A pytest plugin that points the peers' own test modules at our classes."""

from types import SimpleNamespace

import lda.utils

from lda_fast.compat import gensim
from lda_fast.compat.lda import LDA
from lda_fast.compat.sklearn import LatentDirichletAllocation

# By the name under which a test module has imported the original.
STAND_INS = {
    "LatentDirichletAllocation": LatentDirichletAllocation,
    "ldamodel": gensim,
    "ldamulticore": gensim,
    "lda": SimpleNamespace(LDA=LDA, utils=lda.utils),
}


def pytest_collection_modifyitems(items):
    for module in {item.module for item in items}:
        names = STAND_INS.keys() & vars(module).keys()
        assert names, f"{module.__name__} would test the original"
        vars(module).update({name: STAND_INS[name] for name in names})
