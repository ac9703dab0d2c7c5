"""Every Python example in the manual and the docstrings runs."""

import doctest
import re
import shlex
from pathlib import Path
from types import SimpleNamespace

import pytest
from matplotlib import pyplot

import lda_fast._base.frame
import lda_fast.corpus.corpus
import lda_fast.corpus.stop_words
import lda_fast.corpus.stream
import lda_fast.estimator.lda
from helpers import python, write
from lda_fast.cli.demo import scipy_docstrings

ROOT = Path(__file__).parents[1]


def examples(page, language="python"):
    return "\n".join(re.findall(rf"(?s)```{language}\n(.*?)```", (ROOT / page).read_text("utf-8")))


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
        ("README.md", "proportions.shape == (1, 20) and Path('reviews.html').exists()"),
        ("docs/tutorial.md", "'filter' in best and Path('scipy.html').exists()"),
        ("docs/choosing.md", "model.n_iter_ == 10"),
        ("docs/guide.md", "proportions.shape[1] == LDA.load('model.lda').n_topics == 20"),
        ("docs/input.md", "proportions.shape == (len(texts), 20)"),
        ("docs/results.md", "len(table) == len(texts) and Path('trends.pdf').exists()"),
        (
            "docs/drop-ins.md",
            "Path('ours.gz').exists() and lda.LDA is lda_fast.compat.lda.LDA"
            " and len(FastLDA().train_model(dataset)['topics']) == 20",
        ),
        ("docs/evaluation.md", "low.shape == (30, 20)"),
        (
            "docs/priors.md",
            "seeded.topic_names_[:3] == ['filters', 'statistics', 'topic_2']"
            " and Path('sweep.png').exists()",
        ),
    ],
)
def test_the_examples_run(documents, page, check, monkeypatch):
    if "from gensim" in examples(page):
        pytest.importorskip("gensim")
    monkeypatch.setattr("lda.LDA", None)  # so that it is put back
    dataset = SimpleNamespace(get_corpus=lambda: list(map(str.split, documents[:30])))
    exec(examples(page), names := {"texts": documents, "dataset": dataset, "Path": Path})
    assert eval(check, names)


def test_the_examples_on_scaling_run(documents):
    script = (
        f"from lda_fast import read; texts = read('new.csv').texts\n{examples('docs/scaling.md')}"
    )
    output = python("-c", script + "print(proportions.shape); client.close()").stdout
    assert output.splitlines()[-1] == str((len(documents), 20))


@pytest.mark.parametrize(
    ("page", "written"),
    [
        ("README.md", {"k.png", "reviews.html", "proportions.csv", "new-proportions.csv"}),
        ("docs/drop-ins.md", {"state.gz", "keys.txt", "docs.txt"}),
        ("docs/scaling.md", {"m.lda"}),
    ],
)
def test_the_commands_run(documents, page, written, request):
    for d, text in enumerate(documents[:20]):
        write(Path(), f"texts/{d}.txt", text)
    write(Path(), "parts/0.csv", "text\ncats and dogs\n")
    for line in examples(page, "sh").replace("\\\n", "").splitlines():
        if "tcp://head:8786" in line:
            address = request.getfixturevalue("client").scheduler.address
            line = line.replace("tcp://head:8786", address) + " --iterations 3"
        if line.startswith("lda-fast"):
            program, *arguments = shlex.split(line)
            module = "lda_fast.cli" + ".mallet" * program.endswith("mallet")
            python("-c", f"from {module} import main; main()", *arguments)
    assert written <= {path.name for path in Path().iterdir()}


def test_the_api_reference_is_up_to_date():
    built = python(ROOT / "docs/make_api.py", PYTHONUTF8="1").stdout
    assert built == (ROOT / "docs/api.md").read_text("utf-8")


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *ROOT.glob("docs/*.md")], ids=lambda p: p.name
)
def test_every_link_leads_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8").lower())
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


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
