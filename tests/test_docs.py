"""Every Python example in the manual and the docstrings runs."""

import doctest
import re
from pathlib import Path

import pytest
from matplotlib import pyplot

import lda_fast._base.frame
import lda_fast.corpus.corpus
import lda_fast.corpus.stop_words
import lda_fast.corpus.stream
import lda_fast.estimator.lda
from lda_fast.cli.demo import scipy_docstrings

ROOT = Path(__file__).parents[1]


@pytest.mark.filterwarnings("ignore::lda_fast.LDAWarning")
@pytest.mark.parametrize("page", ["README.md", "docs/guide.md"])
def test_the_examples_run(page, tmp_path, monkeypatch):
    examples = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
    monkeypatch.chdir(tmp_path)
    names = {"texts": scipy_docstrings()[0][::4]}
    exec("\n".join(examples), names)
    assert names["proportions"].shape[1] == 20
    assert lda_fast.LDA.load("model.lda").n_topics == 20


@pytest.mark.filterwarnings("ignore::lda_fast.LDAWarning")
def test_the_examples_on_priors_run(tmp_path, monkeypatch):
    page = (ROOT / "docs/priors.md").read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    names = {"texts": scipy_docstrings()[0][::4]}
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    pyplot.close("all")
    assert names["seeded"].topic_names_[:3] == ["filters", "statistics", "topic_2"]
    assert (tmp_path / "sweep.png").exists()


def test_the_settings_in_the_page_on_methods_exist():
    [example] = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/choosing.md").read_text("utf-8"), re.DOTALL
    )
    names = {"texts": scipy_docstrings()[0][::8]}
    exec(example, names)
    assert names["model"].n_iter_ == 10


@pytest.mark.parametrize(
    "module",
    [
        lda_fast._base.frame,
        lda_fast.corpus.stop_words,
        lda_fast.estimator.lda,
        lda_fast.corpus.corpus,
        lda_fast.corpus.stream,
    ],
)
def test_the_docstrings_are_true(module):
    failed, attempted = doctest.testmod(module)
    assert attempted > 0
    assert failed == 0
