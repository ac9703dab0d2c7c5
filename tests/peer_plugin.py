"""A pytest plugin that points the peers' own test modules at our classes."""

from pkgutil import resolve_name
from types import SimpleNamespace

import lda.utils

from lda_fast.compat.lda import LDA

LDA_PACKAGE = SimpleNamespace(LDA=LDA, utils=lda.utils)

# By the name under which a test module has imported the original.
STAND_INS = {
    "LatentDirichletAllocation": "lda_fast.compat.sklearn:LatentDirichletAllocation",
    "ldamodel": "lda_fast.compat.gensim",
    "ldamulticore": "lda_fast.compat.gensim",
    "lda": "peer_plugin:LDA_PACKAGE",
}


def pytest_collection_modifyitems(items):
    for module in {item.module for item in items}:
        names = STAND_INS.keys() & vars(module).keys()
        assert names, f"{module.__name__} would test the original"
        vars(module).update({name: resolve_name(STAND_INS[name]) for name in names})
