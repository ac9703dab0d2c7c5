"""The LDA tests that ship in scikit-learn, gensim and lda, run against the drop-ins."""

import re
from pathlib import Path

import pytest

from helpers import python

# For each peer: its modules, the least number of tests that must pass, and those left out.
SUITES = {
    "sklearn": (
        ["sklearn.decomposition.tests.test_online_lda"],
        45,
        {
            "test_dirichlet_expectation": "tests a private function, and no class",
            "test_lda_preplexity_mismatch": "calls a private method of the variational bound",
        },
    ),
    "gensim": (
        ["gensim.test.test_ldamodel"],
        45,
        {"test_transform": "expects the sharper figures of variational Bayes on 29 tokens"},
    ),
    "lda": (
        [f"lda.tests.test_lda{end}" for end in ("", "_reuters", "_sparse", "_transform")],
        13,
        {"test_lda_random_seed": "reads a private pool of random numbers"},
    ),
}


@pytest.mark.parametrize("peer", SUITES)
def test_the_peers_own_tests_pass(peer, tmp_path):
    pytest.importorskip(peer)
    modules, least, excluded = SUITES[peer]
    (settings := tmp_path / "pytest.ini").touch()
    options = ["-q", "-c", settings, "-p", "peer_plugin", "-p", "no:cacheprovider"]
    options += ["-p", "sklearn.conftest", "--noconftest"] * (peer == "sklearn")
    options += ["-k", " and ".join(f"not {name}" for name in excluded)]
    path = str(Path(__file__).parent)
    done = python("-m", "pytest", *options, "--pyargs", *modules, check=False, PYTHONPATH=path)
    assert done.returncode == 0, done.stdout + done.stderr
    assert int(re.search(r"(\d+) passed", done.stdout)[1]) >= least
