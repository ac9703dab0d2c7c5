import json
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest

from helpers import assert_same_fit, fixed, python, themed
from lda_fast import LDA, Corpus, Frame, Stream
from lda_fast.cli import cli, main

TRAIN = "train docs.txt --topics 2 --output model.lda --seed 0 --priors fixed --iterations 20"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys, texts):
    monkeypatch.chdir(tmp_path)
    Path("docs.txt").write_text("\n".join(texts))

    def run(command):
        with pytest.raises(SystemExit) as stop:
            main(command.split())
        return stop.value.code or 0, *capsys.readouterr()

    return run


def test_train_topics_and_infer_agree_with_python(run, texts):
    expected = fixed(2).fit(texts)
    status, out, _ = run(TRAIN + " --words 3")
    assert status == 0
    assert_same_fit(LDA.load("model.lda"), expected)
    assert [line.split()[2:] for line in out.splitlines()] == expected.top_words(3)
    assert run("topics model.lda --words 3") == (0, out, "")

    Path("new.txt").write_text("cats bark\n\nplums\n")
    assert run("infer model.lda new.txt --output new.csv") == (0, "", "")
    assert Path("new.csv").read_text().startswith("document,topic_0,topic_1\n0,")
    table = np.loadtxt("new.csv", delimiter=",", skiprows=1)
    np.testing.assert_allclose(table[:, 1:], expected.transform(["cats bark", "", "plums"]), 1e-7)
    assert run("infer model.lda new.txt")[1] == Path("new.csv").read_text()


@pytest.mark.parametrize(
    "seeds",
    [
        "=pets, wild: cats dogs\nφρούτα: apples, plums\n",
        "\ufeff =pets, wild : Cats;dogs;\r\n\r\nφρούτα:apples\r\nφρούτα:\tplums",
    ],
)
def test_seed_words_name_the_topics(run, texts, seeds):
    Path("seeds.txt").write_bytes(seeds.encode())
    status, out, err = run(TRAIN + " --seed-words seeds.txt --checkpoint run.lda")
    assert (status, out.splitlines()[1].split()[2]) == (0, "φρούτα")
    assert "a typical document has about" in err
    expected = fixed(2, seed_words={"a": ["cats", "dogs"], "b": ["apples", "plums"]}).fit(texts)
    assert_same_fit(LDA.load("model.lda"), expected)
    assert run("infer model.lda docs.txt")[1].startswith("""document,"'=pets, wild",φρούτα\n0,""")
    assert run(TRAIN + " --seed-words seeds.txt --checkpoint run.lda")[0] == 0
    assert "other seed words" in run(TRAIN + " --checkpoint run.lda")[2]


def test_a_bad_line_of_seed_words_is_named(run):
    Path("seeds.txt").write_text("pets: cats\n\nfruit apples\n")
    status, _, err = run(TRAIN + " --seed-words seeds.txt")
    assert (status, "seeds.txt, line 3" in err) == (1, True)


def test_infer_splits_text_as_training_did(run, texts):
    Path("stop.txt").write_text("cats\nDogs\n")
    assert run(TRAIN + " --stop-words stop.txt --min-df 2 --max-df 0.9")[0] == 0
    corpus = Corpus.from_texts(texts, stop_words=["cats", "dogs"], min_df=2, max_df=0.9)
    assert "and" in LDA.load("model.lda").vocabulary_
    run("infer model.lda docs.txt --output out.csv")
    table = np.loadtxt("out.csv", delimiter=",", skiprows=1)
    np.testing.assert_allclose(table[:, 1:], fixed(2).fit(corpus).transform(corpus), 1e-7)


def test_train_resumes_from_its_checkpoint(run, texts):
    run(TRAIN + " --checkpoint run.lda --iterations 10")
    status, _, err = run(TRAIN + " --checkpoint run.lda")
    assert status == 0
    assert "Resuming from run.lda at iteration 10" in err
    assert_same_fit(LDA.load("model.lda"), fixed(2).fit(texts))
    status, _, err = run(TRAIN + " --checkpoint run.lda --topics 3")
    assert status == 1
    assert "n_topics=2, not 3" in err
    assert "other documents or text" in run(TRAIN + " --checkpoint run.lda --stop-words none")[2]


def test_train_takes_a_method_and_streams(run, texts):
    assert run(TRAIN + " --method cvb0")[0] == 0
    assert_same_fit(LDA.load("model.lda"), fixed(2, method="cvb0").fit(texts))
    run(TRAIN + " --stream --checkpoint run.lda --iterations 10")
    assert "Resuming" in run(TRAIN + " --stream --checkpoint run.lda")[2]
    assert_same_fit(LDA.load("model.lda"), fixed(2, method="sdm").fit(Stream(texts)))
    assert "method=sdm, not gibbs" in run(TRAIN + " --checkpoint run.lda")[2]


def test_no_input_is_overwritten(run):
    Path("docs.dat").write_text("1 0:1")
    Path("vocab.txt").write_text("cats")
    for source in ("docs.dat", "docs.txt --stop-words vocab.txt"):
        assert "overwrite the input" in run(f"train {source} --topics 2 --output vocab.txt")[2]
    assert Path("vocab.txt").read_text() == "cats"


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train absent.txt --topics 2 --output m", "absent.txt: No such file"),
        ("train docs.txt --topics 0 --output m", "n_topics must be"),
        ("train docs.txt --topics two --output m", "--topics"),
        ("train docs.txt --output m", "--topics"),
        ("train docs.txt --topics 2 --output absent/m", "folder does not exist"),
        ("train docs.txt --topics 2 --output docs.txt", "overwrite the input"),
        ("train docs.txt --topics 2 --output m --min-df many", "--min-df"),
        ("train . --topics 2 --output docs.txt", "overwrite the input"),
        ("train docs.txt --topics 2 --output m --report m", "--report would overwrite"),
        ("train docs.txt --topics 2 --output m --proportions absent/p", "folder does not exist"),
        ("train docs.txt --topics 2 --output m --checkpoint docs.txt", "overwrite the input"),
        ("train docs.txt --topics 9999 --output m --report r", "can show 2,000 topics"),
        ("train docs.txt --topics 2 --output m --text-column a", "is read as lines"),
        ("train docs.txt --topics 2 --output m --stop-words klingon", "The languages are"),
        ("train docs.txt --topics 2 --output m --stop-words absent.txt", "No such file"),
        ("train docs.txt --topics 2 --output m --tokenizer absent:split", "MODULE:FUNCTION"),
        ("train docs.txt --topics 2 --output m --token-pattern (", "not a regular expression"),
        ("train docs.txt --topics 2 --output m --tokenizer os:getcwd", "failed on the text 'app"),
        ("train docs.txt --topics 2 --output m --tokenizer os:sep", "not a function"),
        ("train docs.txt --topics 2 --output m --stream --proportions p", "use infer"),
        ("choose-k docs.txt --topics 2,many", "--topics"),
        ("choose-k docs.txt --plot k.doc", ".png, .pdf or .svg"),
        ("choose-k docs.txt --plot absent/k.png", "folder does not exist"),
        ("train docs.txt --topics 2 --output m --stream --method gibbs", "use --method sdm"),
        ("topics docs.txt", "not an lda_fast model"),
        ("infer absent.lda docs.txt", "absent.lda: No such file"),
        ("infer docs.txt docs.txt --output o.XLSX", "as .csv or .json, not as .xlsx"),
        ("train docs.txt --topics 2 --output m --proportions p.csv.gz", "not as .gz"),
        ("choose-k docs.txt --topics 2:4:0", "must be at least 1"),
        ("frobnicate", "No such command"),
    ],
)
def test_bad_input_is_one_line_and_loses_nothing(run, texts, command, message):
    status, out, err = run(command)
    assert status != 0
    assert (out, err.count("\n")) == ("", 1)
    assert message in err
    assert [path.read_text() for path in Path().iterdir()] == ["\n".join(texts)]


@pytest.mark.filterwarnings("ignore:These are the training")
def test_a_table_named_as_json_is_json(run, texts):
    assert run(TRAIN + " --proportions p.json")[0] == 0
    assert len(json.loads(Path("p.json").read_text())) == len(texts)
    for command in ("infer", "evaluate"):
        assert run(f"{command} model.lda docs.txt --output o.json")[0] == 0
        assert Path("o.json").read_text() == run(f"{command} model.lda docs.txt --json")[1]
    assert "model.lda is named as a model" in run("infer docs.txt model.lda")[2]


def test_ctrl_c_while_reading_gives_130_and_writes_nothing(run, monkeypatch):
    monkeypatch.setattr("lda_fast.cli.options.read", Mock(side_effect=KeyboardInterrupt))
    assert run(TRAIN)[0] == 130
    assert not Path("model.lda").exists()


def test_alpha_is_not_called_learned_before_any_pass(run):
    assert "Alpha sums to" in run("train docs.txt --topics 2 --output m --iterations 0")[2]


def test_utf_8_is_read_and_printed_under_an_ascii_locale(run):
    Path("docs.txt").write_text("κόσμος café\n", encoding="utf-8")
    locale = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    assert "caf" in python("-m", "lda_fast", *TRAIN.split(), **locale).stdout
    assert LDA.load("model.lda").vocabulary_ == ("café", "κόσμος")


def test_a_closed_pipe_gives_no_traceback(run):
    run(TRAIN)
    Path("new.txt").write_text("cats\n" * 20_000)
    command = [sys.executable, "-m", "lda_fast", "infer", "model.lda", "new.txt"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline().startswith(b"document")
        process.stdout.close()
        assert b"Traceback" not in process.stderr.read()


def test_the_demo_finds_scipys_subjects(run):
    status, out, _ = run("demo")
    topics = [line.split()[2:] for line in out.splitlines()]
    assert (status, len(topics)) == (0, 20)
    assert "SciPy" in Path("lda-fast-demo.html").read_text("utf-8")
    for label, word in [("signal", "filter"), ("interpolate", "spline"), ("stats", "hypothesis")]:
        assert any(topic[0] == label and word in topic for topic in topics)


@pytest.fixture
def trained(run):
    Frame(themed()).to_csv("docs.csv")
    command = TRAIN.replace(".txt", ".csv").replace("topics 2", "topics 3")
    status, out, err = run(command + " --report r.html --proportions p.csv --json")
    assert (status, "from the column 'text'" in err) == (0, True)
    model = LDA.load("model.lda")
    assert [topic["words"] for topic in json.loads(out)] == model.top_words()
    return model, model.read("docs.csv")


def test_from_a_spreadsheet_to_proportions_beside_the_labels(run, trained):
    model, corpus = trained
    run("infer model.lda docs.csv --output q.csv")
    for name, expected in [("p.csv", model.doc_topic_), ("q.csv", model.transform(corpus))]:
        table = pd.read_csv(name, dtype={"id": str})
        assert table.columns[:5].tolist() == ["document", "id", "label", "date", "topic_0"]
        assert table[["id", "label"]].to_dict("list").items() <= themed().items()
        np.testing.assert_allclose(table[model.topic_names_], expected, 1e-7)
    assert run("report model.lda docs.csv") == (0, "lda-fast-report.html\n", "")
    assert Path("lda-fast-report.html").read_bytes() == Path("r.html").read_bytes()
    assert "topics alone" in run("report model.lda --output r.html")[2]


def test_each_table_is_the_librarys_as_json_csv_or_text(run, trained):
    model, corpus = trained
    for command, expected in {
        "documents model.lda docs.csv --count 2": model.top_documents(2, corpus),
        "documents model.lda docs.csv --like 0": model.similar_documents(0, 5, corpus),
        "documents model.lda docs.csv --like-text mars": model.similar_documents("mars", 5, corpus),
        "prevalence model.lda docs.csv --by DATE": model.prevalence("date", corpus),
    }.items():
        assert json.loads(run(command + " --json")[1]) == expected.to_records()
        assert run(command)[1] == expected.to_text() + "\n"
        assert run(command + " --output out.csv") == (0, "", "")
        assert pd.read_csv("out.csv").shape == (len(expected), len(expected.columns))
    run("topics model.lda --by frex --output out.csv")
    assert (
        pd.read_csv("out.csv")["words"].tolist() == model.topic_table(by="frex")["words"].tolist()
    )


@pytest.mark.filterwarnings("default::lda_fast.LDAWarning")
def test_evaluate_gives_the_librarys_scores(run, trained):
    model, corpus = trained
    Frame(themed()).take(slice(200)).to_csv("new.csv")
    scores = json.loads(run("evaluate model.lda new.csv --json")[1])
    assert scores["perplexity"] == model.perplexity(corpus[:200])
    assert scores["c_v"] == model.coherence(corpus[:200], measure="c_v")
    assert "training documents" in run("evaluate model.lda docs.csv")[2]
    topics = json.loads(run("evaluate model.lda docs.csv --per-topic --json")[1])
    assert [topic["tokens"] for topic in topics] == model.diagnostics(corpus)["tokens"].tolist()


@pytest.mark.filterwarnings("default::lda_fast.LDAWarning")
def test_choose_k_recommends_and_plots(run, trained):
    command = "choose-k docs.csv --topics 2:5 --seeds 1"
    status, out, _ = run(command + " --plot k.png --output k.csv")
    assert (status, "Use 3 topics" in out) == (0, True)
    assert Path("k.png").read_bytes().startswith(b"\x89PNG")
    assert pd.read_csv("k.csv")["n_topics"].tolist() == [2, 3, 4, 5]
    assert json.loads(run(command + " --json")[1])["table"][0]["stability"] is None


def test_a_tokenizer_of_ones_own_and_phrases(run, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("my_splitter.py").write_text("def split(text):\n    return text.upper().split()")
    Path("phrases.txt").write_text("chase dogs\n\n")
    assert run(TRAIN + " --tokenizer my_splitter:split --phrase-file phrases.txt")[0] == 0
    assert "CHASE_DOGS" in LDA.load("model.lda").vocabulary_
    assert "--tokenizer" in run("infer model.lda docs.txt")[2]
    assert run("infer model.lda docs.txt --tokenizer my_splitter:split")[0] == 0


@pytest.mark.parametrize("command", cli.commands)
def test_each_help_has_an_example(run, command):
    status, out, _ = run(command + " --help")
    assert (status, f"  lda-fast {command} " in out, "--json" in out) == (0, True, True)
