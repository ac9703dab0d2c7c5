"""The tables of results, plots, the notebook display and pyLDAvis."""

from datetime import date, datetime

import numpy as np
import pytest
from matplotlib import pyplot

from helpers import fixed, themed, themed_model
from lda_fast import LDA, Corpus, LDAWarning, choose_k, report
from lda_fast.evaluation.prevalence import Groups, Prevalence


def test_ids_and_columns_are_in_each_table_of_documents():
    model, corpus = themed_model()
    table = model.document_table()
    assert table.columns == ["document", "id", "label", "date", "pets", "fruit", "space"]
    np.testing.assert_array_equal(table["fruit"], model.doc_topic_[:, 1])
    part = model.document_table(corpus[[7, 2]])
    assert part["id"].tolist() == ["0007", "0002"]
    np.testing.assert_array_equal(part["space"], model.transform(corpus[[7, 2]])[:, 2])

    top = model.top_documents(4)
    assert top["label"].tolist() == np.repeat(model.topic_names_, 4).tolist()
    np.testing.assert_array_equal(top["proportion"][:4], -np.sort(-model.doc_topic_[:, 0])[:4])
    assert top["text"].tolist() == [themed()["text"][int(id_)] for id_ in top["id"]]


def test_similar_documents_are_the_nearest():
    model, _ = themed_model()
    roots = np.sqrt(model.doc_topic_)
    distances = np.linalg.norm(roots - roots[5], axis=1) / np.sqrt(2)
    table = model.similar_documents(5, 20)
    assert 5 not in table["document"]
    np.testing.assert_allclose(table["distance"], np.sort(distances)[1:21], atol=1e-7)
    assert set(model.similar_documents("Ripen, plums!")["label"]) == {"fruit"}
    with pytest.raises(ValueError, match="no word that the model knows"):
        model.similar_documents("the")


def test_an_empty_document_keeps_its_row_but_is_never_a_result():
    with pytest.warns(LDAWarning, match="no words"):
        model = fixed(2).fit(Corpus.from_tokens([["a"], [], ["b"]], metadata={"g": [1, 1, 1]}))
    assert len(model.document_table()) == 3
    assert set(model.top_documents()["document"]) == {0, 2}
    assert model.similar_documents(0)["document"].tolist() == [2]
    assert model.prevalence("g")["documents"].tolist() == [2, 2]


def test_the_tables_of_topics_and_words_agree_with_the_model():
    model, _ = themed_model()
    assert [words.split() for words in model.topic_table(4)["words"]] == model.top_words(4)
    for row in model.word_table(3, by="frex").to_records():
        column = model.vocabulary_.index(row["word"])
        assert row["probability"] == pytest.approx(model.topic_word_[row["topic"], column])


def test_prevalence_is_the_mean_of_each_group():
    model, _ = themed_model()
    table = model.prevalence(" Label").to_pandas()
    expected = model.document_table().to_pandas().groupby("label")[model.topic_names_].mean()
    np.testing.assert_allclose(table["proportion"], expected.to_numpy().ravel())
    assert table["label"].tolist() == expected.index.repeat(3).tolist()
    assert model.prevalence(themed()["label"])["high"].tolist() == table["high"].tolist()
    space = model.prevalence("date").take(slice(2, None, 3))
    assert space["date"].tolist() == [f"2024-{month:02}" for month in range(1, 11)]
    assert space["high"][0] < space["low"][-1]
    with pytest.raises(ValueError, match=r"no column named 'year'\. The columns are 'id', 'label'"):
        model.prevalence("year")
    with pytest.raises(ValueError, match="'label' does not hold dates"):
        model.prevalence("label", period="year")


def test_the_intervals_cover_the_true_mean():
    alpha, n_groups = np.array([0.3, 0.5, 1.2]), 2000
    proportions = np.random.default_rng(0).dirichlet(alpha, 60 * n_groups)
    groups = Groups.by("g", [*range(n_groups)] * 60)
    found = Prevalence.of(groups, proportions, np.ones(len(proportions), bool), 0.9)
    covered = (found.low < alpha / 2) & (alpha / 2 < found.high)
    np.testing.assert_allclose(covered.mean(axis=0), 0.9, atol=0.025)
    alone = Prevalence.of(Groups.by("g", [1]), proportions[:1], np.ones(1, bool))
    assert (alone.low.max(), alone.high.min()) == (0, 1)


@pytest.mark.parametrize(
    "spelled",
    [
        ["2024-02-01", "2024-03-25T23:30:00Z"],
        ["2024/2/1", " 2024-03-25 08:00:00.5+01:00"],
        ["01/02/2024", "25/03/2024"],
        ["2/1/24", "3/25/24 1:05 PM"],
        ["01.02.2024", "25.03.24"],
        ["1 Feb 2024", "Mon, 25 Mar 2024 10:00:00 GMT"],
        ["February 1st, 2024", "25-MAR-24"],
        [20240201, "20240325"],
        [45323, 45376.75],
        [1706745600, 1711409400000],
        [date(2024, 2, 1), datetime(2024, 3, 25, 9)],
    ],
)
def test_dates_as_people_write_them(spelled):
    groups = Groups.by("pub_date", [*spelled, ""], "day")
    assert groups.labels == ["2024-02-01", "2024-03-25", None]
    assert groups.of_document.tolist() == [0, 1, 2]


def test_dates_that_are_unclear_are_never_guessed():
    unclear = ["01/02/2024", "03/04/2024"]
    for values, message in [
        (unclear, "'01/02/2024', the day or the month"),
        (["13/01/2024", "01/13/2024"], "has the day first, but"),
        (["2024-01-01", "2024-02-30"], "'2024-02-30' is not a date"),
        (["2024-01-01", "2024-01-02", "soon"], "'soon' is not a date"),
    ]:
        with pytest.raises(ValueError, match=f"column 'when': .*{message}"):
            Groups.by("when", values)
    assert Groups.by("when", unclear, "quarter", "%d/%m/%Y").labels == ["2024-Q1", "2024-Q2"]
    assert Groups.by("when", unclear, "week", "%m/%d/%Y").labels == ["2024-01-01", "2024-03-04"]
    assert Groups.by("when", unclear, "none").labels == unclear
    assert Groups.by("month", ["May", "March"]).places is None


def test_what_only_looks_like_a_date():
    for labels in (["2009-10", "2010-11"], ["Junior 2020", "Marketing 2020"], ["w 2", "w 10"]):
        assert Groups.by("g", labels).labels == labels
    groups = Groups.by("g", ["13/01/65", "NA", "15/05/99", "0000-00-00"], "year")
    assert (groups.labels, groups.of_document.tolist()) == (["1965", "1999", None], [0, 2, 1, 2])


def test_a_label_in_other_spellings_is_one_group():
    groups = Groups.by("g", ["CAFÉ", "café", "cafe\u0301.", "café ", "Aa", "aa", 45323])
    assert groups.labels == ["45323", "Aa", "aa", "café"]
    assert groups.of_document.tolist() == [3, 3, 3, 3, 1, 2, 0]
    assert Groups.by("candidate", [45323]).labels == [45323]


def test_the_plots_show_the_models_figures(texts, tmp_path):
    model, _ = themed_model()
    words = report.plot_words(model, ["fruit"], 3)
    assert [text.get_text() for text in words.axes[0].get_yticklabels()] == model.top_words(3)[1]
    shares = report.plot_shares(model)
    assert [bar.get_width() for bar in shares.axes[0].patches] == sorted(model.topic_shares_)[::-1]
    trend = report.plot_prevalence(model, "date", period="quarter")
    expected = model.prevalence("date", period="quarter")["proportion"][2::3]
    np.testing.assert_array_equal(trend.axes[2].lines[0].get_ydata(), expected)
    bars = report.plot_prevalence(model, ["$\\broken{$", None] * 150, topics=[0])
    traces = report.plot_convergence(model, model)
    assert len(traces.axes[0].lines[1].get_xdata()) == len(model.history_)
    choice = report.plot_choice(choose_k(texts, [1, 2], n_seeds=1, n_iter=10, priors="fixed"))
    assert list(choice.axes[0].lines[-1].get_xdata()) == [2, 2]
    for picture in (words, shares, trend, bars, traces, choice):
        picture.savefig(tmp_path / "plot.pdf")
    pyplot.close("all")


def test_a_notebook_shows_the_topics_as_text():
    page = fixed(1).fit([["<b>x</b>"]])._repr_html_()
    assert "&lt;b&gt;x" in page
    assert "<b>" not in page
    assert "not fitted" in LDA(2)._repr_html_()


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
def test_pyldavis_keeps_the_topics_numbers():
    pytest.importorskip("pyLDAvis")
    model, _ = themed_model()
    prepared = model.to_pyldavis()
    assert prepared.topic_order == [0, 1, 2]
    np.testing.assert_allclose(prepared.topic_coordinates["Freq"], 100 * model.topic_shares_, 0.02)
    assert prepared.sorted_terms(1)["Term"].tolist()[:3] == model.top_words(3)[1]
    assert "rockets" in prepared.to_json()
