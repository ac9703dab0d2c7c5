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
from helpers import python
from lda_fast.cli.demo import scipy_docstrings

ROOT = Path(__file__).parents[1]


@pytest.fixture
def documents(tmp_path, monkeypatch):
    """The `texts` and the files that the examples take as given."""
    monkeypatch.chdir(tmp_path)
    texts, labels, _ = (column[::4] for column in scipy_docstrings())
    dates = [f"2024-{d % 12 + 1:02}-01" for d in range(len(texts))]
    for name in ("reviews.csv", "new.csv"):
        lda_fast.Frame({"text": texts, "label": labels, "date": dates}).to_csv(name)
    yield texts
    pyplot.close("all")


@pytest.mark.filterwarnings("ignore::lda_fast.LDAWarning")
@pytest.mark.parametrize(
    ("page", "check"),
    [
        ("README.md", "proportions.shape[1] == LDA.load('model.lda').n_topics == 20"),
        ("docs/guide.md", "proportions.shape[1] == LDA.load('model.lda').n_topics == 20"),
        ("docs/input.md", "proportions.shape == (len(texts), 20)"),
        ("docs/results.md", "len(table) == len(texts) and Path('trends.pdf').exists()"),
        ("docs/drop-ins.md", "len(model.alpha_) == 10 and Path('ours.gz').exists()"),
        ("docs/evaluation.md", "low.shape == (30, 20)"),
        (
            "docs/priors.md",
            "seeded.topic_names_[:3] == ['filters', 'statistics', 'topic_2']"
            " and Path('sweep.png').exists()",
        ),
    ],
)
def test_the_examples_run(documents, page, check):
    examples = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
    exec("\n".join(examples), names := {"texts": documents, "Path": Path})
    assert eval(check, names)


def test_the_examples_on_scaling_run(documents):
    examples = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/scaling.md").read_text("utf-8"), re.DOTALL
    )
    script = "\n".join(["from lda_fast import read", "texts = read('new.csv').texts", *examples])
    script += "print(proportions.shape); client.close()"
    output = python("-c", script).stdout
    assert output.splitlines()[-1] == str((len(documents), 20))


def test_the_commands_in_the_readme_run(documents):
    lines = (ROOT / "README.md").read_text("utf-8").replace("\\\n", "").splitlines()
    for line in lines:
        if line.startswith("lda-fast "):
            python("-m", "lda_fast", *line.split()[1:])
    written = {"k.png", "reviews.html", "proportions.csv", "new-proportions.csv"}
    assert written <= {path.name for path in Path().iterdir()}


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
