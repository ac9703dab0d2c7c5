"""The HTML report: its content, and clicking through it in a browser that is offline."""

import json
import os
import re
import shutil

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from helpers import fixed, python, themed, themed_model
from lda_fast import LDA, Corpus, LDAWarning, Stream

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
HOSTILE = '</script><img src=x onerror="document.title=1"><a href="x">%{x}<!--'


def content_of(path):
    [found] = re.findall('type="application/json">(.*?)</script>', path.read_text("utf-8"), re.S)
    return json.loads(found)


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        plain = os.environ | {"LD_PRELOAD": ""}  # it does not start under a sanitizer
        yield playwright.chromium.launch(executable_path=program, args=QUIET, env=plain)


@pytest.fixture
def visit(browser):
    """Opens a report, and fails the test if the page fetched anything or logged an error."""
    page, faults = browser.new_page(offline=True), []
    page.on("pageerror", faults.append)
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("request", lambda r: r.url.startswith(("file:", "data:")) or faults.append(r.url))

    def visit(path, width=1300):
        page.set_viewport_size({"width": width, "height": 900})
        page.goto(path.as_uri())
        page.wait_for_selector("#map .point")
        return page

    yield visit
    page.close()
    assert faults == []


def click_chart(page, selector):
    """A chart takes its clicks on a layer above the points."""
    (target := page.locator(selector).first).scroll_into_view_if_needed()
    box = target.bounding_box()
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, delay=50)


@pytest.mark.parametrize("width", [1300, 375])
def test_clicking_through_the_report(visit, tmp_path, width):
    model, _ = themed_model()
    page = visit(model.report(tmp_path / "report.html"), width)
    heading, words = page.locator("#topic-head h2"), page.locator("#words li")

    page.click("#topic-list button[value='1']")
    expect(heading).to_have_text("1fruit")
    for weight in (1, 0.6, 0):
        page.fill("#relevance", str(weight))
        assert words.all_inner_texts()[:6] == model.top_words(6, by="relevance", weight=weight)[1]
    best = model.top_documents(1).to_records()[1]
    expect(page.locator("#documents .facts").first).to_contain_text(f"id {best['id']}")
    marked = page.locator("#documents mark.chosen").all_inner_texts()
    assert {word.lower() for word in marked} == set(model.top_words(12)[1])
    expect(page.locator("#trends h3")).to_have_text(["By label", "By date"])
    expect(page.locator("#trend-0 .bars .point")).to_have_count(3)
    expect(page.locator("#trend-1 .point")).to_have_count(10)

    page.fill("#search", "ORBI")
    expect(page.locator("#topic-list li").first).to_contain_text("of “orbit”")
    page.press("#search", "Enter")
    expect(heading).to_have_text("2space")
    page.fill("#search", "zebra")
    expect(page.locator("#found")).to_have_text("No topics match")
    click_chart(page, "#map .point")
    expect(heading).not_to_have_text("2space")
    page.go_back()
    expect(heading).to_have_text("2space")
    assert page.evaluate("document.documentElement.scrollWidth") <= width

    page.click("[data-tab=prevalence]")
    expect(page.locator("#overview .point")).to_have_count(9)
    page.select_option("#column", label="date")
    expect(page.locator("#overview .hm image")).to_be_visible()

    page.click("[data-tab=diagnostics]")
    expect(page.locator("#log_likelihood_per_token .point")).to_have_count(len(model.history_))
    expect(page.locator("#scores th")).to_have_count(15)
    page.click("#scores th >> text=Size")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    page.click("#scores tbody tr >> nth=2")
    expect(heading).to_contain_text(model.topic_names_[model.topic_shares_.argmin()])


def test_users_text_stays_text(visit, tmp_path):
    texts = [f"{HOSTILE} cats", "<i>dogs</i> bark"] * 6
    metadata = {HOSTILE: [HOSTILE, "<i>x</i>"] * 6}
    corpus = Corpus.from_texts(texts, tokenizer=str.split, ids=texts, metadata=metadata)
    model = fixed(2, seed_words={HOSTILE: ["cats"]}).fit(corpus)
    page = visit(model.report(tmp_path / "report.html", title=HOSTILE))
    page.click("#topic-list button[value='0']")
    assert set(page.locator(".excerpt").all_inner_texts()) == set(texts)
    expect(page.locator("#trend-1 .ytick").last).to_have_text("<i>x</i>")
    for tab in ("topics", "prevalence", "diagnostics"):
        page.click(f"[data-tab={tab}]")
        page.wait_for_selector(f"#{tab} .main-svg")
        assert (page.title(), page.locator("img, a").count()) == (HOSTILE, 0)


@pytest.mark.parametrize(
    "kind", ["loaded", "stream", "counts", "weights", "one word", "empty topics"]
)
def test_any_model_has_a_report(visit, tmp_path, texts, kind):
    counts, data = Corpus.from_texts(texts).to_matrix(), None
    if kind == "loaded":
        fixed(2).fit(texts).save(tmp_path / "m")
        model = LDA.load(tmp_path / "m")
    elif kind == "stream":
        model = fixed(2, method="sdm").fit(data := Stream(texts))
    elif kind == "weights":
        model = fixed(2, method="cvb0").fit(counts * 0.3)
    else:
        n_topics, given = {"counts": (2, counts), "one word": (1, ["cats"])}.get(
            kind, (40, texts[:2])
        )
        model = fixed(n_topics).fit(given)
    page = visit(model.report(tmp_path / "report.html", data))
    expect(page.locator("#topic-list li")).to_have_count(model.n_topics)
    assert (page.locator("#documents mark").count() > 0) == (kind not in ("loaded", "stream"))
    page.click("[data-tab=diagnostics]")
    expect(page.locator("#scores tbody tr")).to_have_count(model.n_topics)


@pytest.mark.filterwarnings("ignore:Much of this text")
@pytest.mark.parametrize(
    ("text", "options", "marked"),
    [
        ("The New-York CAFÉ<br />isn't 😀 open", {"phrases": ["new york"]}, "New-York|CAFÉ|open"),
        ("Running dogs", {"tokenizer": lambda text: [w[:4] for w in text.split()]}, "Running|dogs"),
        ("主题模型是的。", {}, "主题模型是的"),
        ("see #cats now", {"tokenizer": r"#\w+"}, "#cats"),
    ],
)
def test_the_marks_are_on_the_words_that_the_model_saw(tmp_path, text, options, marked):
    model = fixed(1).fit(Corpus.from_texts([text], **options))
    pieces = content_of(model.report(tmp_path / "r.html"))["documents"][0][0]["text"]
    assert "".join(pieces[::2]) == text.replace("<br />", " ")
    assert "|".join(t for t, k in zip(pieces[::2], pieces[1::2], strict=True) if k == 0) == marked


def test_a_long_document_is_shown_where_its_topic_is(tmp_path):
    model, _ = themed_model()
    text = "It is so. " * 900 + "Plums ripen in the orchard. " + "It is so. " * 900
    pieces = content_of(model.report(tmp_path / "r.html", [text]))["documents"][1][0]["text"]
    assert "".join(pieces[::2]).startswith("… Plums ripen")
    assert len("".join(pieces[::2])) < 800


def test_the_columns_shown_are_those_that_suit_or_were_asked_for(tmp_path):
    model, _ = themed_model()
    table = themed() | {"same": [1, None] * 150, "unclear": ["1/2/2024", "3/4/2024"] * 150}
    corpus = Corpus.from_texts(table["text"], metadata=table)
    with pytest.warns(LDAWarning, match="leaves out column 'unclear'"):
        found = content_of(model.report(path := tmp_path / "r.html", corpus))["prevalence"]
    assert [column["name"] for column in found] == ["label", "date"]
    expected = model.prevalence("date")["low"].reshape(-1, 3).T
    np.testing.assert_allclose(found[1]["low"], expected, rtol=0.006)
    [ids] = content_of(model.report(path, corpus, by="id"))["prevalence"]
    assert (len(ids["labels"]), ids["left_out"]) == (40, 260)
    before = path.read_bytes()
    with pytest.raises(ValueError, match="no column named 'absent'"):
        model.report(path, by="absent")
    with pytest.raises(ValueError, match="dates that fit"):
        model.report(path, corpus, by="unclear", date_format="%Y-%m-%d")
    assert path.read_bytes() == before


def test_a_missing_extra_is_named_before_training(tmp_path):
    (tmp_path / "docs.txt").write_text("cats")
    program = "import sys; sys.modules['jinja2'] = None; from lda_fast.cli import main; main()"
    files = ["--output", tmp_path / "m", "--report", tmp_path / "r"]
    done = python("-c", program, "train", tmp_path / "docs.txt", "--topics", 2, *files, check=False)
    assert done.stderr == 'Error: the report needs jinja2: pip install "lda_fast[report]"\n'
    assert not (tmp_path / "m").exists()
