"""lda-fast-mallet: by itself, under its callers, and value by value against MALLET 2.0.8."""

import gzip
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import fixed, themed, themed_model, write
from lda_fast import LDA
from lda_fast.cli.demo import scipy_docstrings
from lda_fast.cli.mallet import main
from lda_fast.compat.mallet import java, read_state, write_state
from lda_fast.compat.mallet.instances import Instances
from lda_fast.compat.mallet.state import State

DATA = Path(__file__).parent / "data"
AWKWARD = "Don't e-mail foo_bar a&b U.S.A. ab a1b2 THE The ΟΔΟΣ İstanbul naïve x\u00a0yz a<b"
REPORTS = {
    "--output-topic-keys": "keys",
    "--output-doc-topics": "docs",
    "--topic-word-weights-file": "weights",
    "--word-topic-counts-file": "counts",
    "--output-topic-docs": "top",
    "--xml-topic-report": "report.xml",
    "--diagnostics-file": "diagnostics.xml",
}


@pytest.fixture
def ours(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    lines = (f"doc{d} x {text}\n" for d, text in enumerate(themed()["text"]))
    Path("docs.txt").write_text("".join(lines))

    def run(command, status=0):
        with pytest.raises(SystemExit) as stop:
            main(shlex.split(command))
        out, err = capsys.readouterr()
        assert (stop.value.code or 0) == status, err
        return out, err

    run("import-file --input docs.txt --output docs.mallet --keep-sequence --remove-stopwords")
    return run


@pytest.fixture
def theirs():
    home = os.environ.get("MALLET_HOME")
    if not (program := shutil.which("mallet", path=home and f"{home}/bin")):
        pytest.skip("MALLET was not found: set MALLET_HOME, or put mallet on PATH")
    path = f"{Path(program).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "LC_ALL": "C.UTF-8"}

    def run(command):
        arguments = [program, *shlex.split(command)]
        return subprocess.run(
            arguments, env=environment, capture_output=True, text=True, check=True
        )

    return run


def assert_same_values(ours, theirs):
    """The same layout, words and whole numbers, and other numbers to the digits that are given."""
    number = re.compile(r"(-?\d+\.\d+(?:E-?\d+)?)")
    parts = [number.split(Path(name).read_text("utf-8")) for name in (ours, theirs)]
    assert parts[0][::2] == parts[1][::2], ours
    values = (np.array(own[1::2], float) for own in parts)
    np.testing.assert_allclose(*values, rtol=1e-12, err_msg=ours)


def write_real_text():
    texts = [" ".join(text.split()) for text in scipy_docstrings()[0][::5]]
    lines = (f"a,b{d} label {text}\n" for d, text in enumerate([*texts, AWKWARD]))
    Path("real.txt").write_text("".join(lines), "utf-8")


@pytest.mark.parametrize("threshold", [0, 0.05])
def test_mallet_loads_our_state_and_writes_the_same_files(ours, theirs, threshold):
    write_real_text()
    ours("import-file --input real.txt --output ours.mallet --keep-sequence --remove-stopwords")
    theirs("import-file --input real.txt --output theirs.mallet --keep-sequence --remove-stopwords")
    files = {
        who: f"--num-topics 12 --doc-topics-threshold {threshold} "
        + " ".join(f"{flag} {who}.{name}" for flag, name in REPORTS.items())
        for who in ("ours", "theirs")
    }
    ours(
        "train-topics --input ours.mallet --num-iterations 60 --optimize-interval 10 "
        f"--optimize-burn-in 20 --random-seed 1 --output-state state.gz {files['ours']}"
    )
    theirs(
        "train-topics --input theirs.mallet --input-state state.gz --no-inference true "
        f"--output-state theirs.gz {files['theirs']}"
    )
    for who in files:  # the order of a word's equal counts is an accident of MALLET's table
        lines = (line.split() for line in Path(f"{who}.counts").read_text("utf-8").splitlines())
        rows = (
            own[:2] + [cell.split(":")[1] for cell in own[2:]] + sorted(own[2:]) for own in lines
        )
        Path(f"{who}.counts").write_text("\n".join(map(" ".join, rows)), "utf-8")
    for name in REPORTS.values():
        assert_same_values(f"ours.{name}", f"theirs.{name}")
    assert gzip.decompress(Path("state.gz").read_bytes()) == gzip.decompress(
        Path("theirs.gz").read_bytes()
    )


@pytest.mark.parametrize(
    "options",
    [
        "",
        r"--preserve-case --remove-stopwords TRUE --token-regex '\S+'",
        r"--token-regex '[\p{Alpha}\d]+|\w\W\w' --stoplist-file stop --extra-stopwords more",
        r"--remove-stopwords --extra-stopwords more --stop-pattern-file patterns",
        r"--token-regex '[a-z--]+|\p{javaUpperCase}+'",
        r"--line-regex '^(\S*) (.*)$' --label 0 --data 2",
    ],
)
def test_the_importer_gives_mallets_tokens(ours, theirs, options):
    write_real_text()
    for name, content in {"stop": "array the\nOf", "more": "returns", "patterns": ".*ing"}.items():
        Path(name).write_text(content)
    ours(f"import-file --input real.txt --output ours.mallet --keep-sequence {options}")
    theirs(f"import-file --input real.txt --output theirs.mallet --keep-sequence {options}")
    theirs("train-topics --input theirs.mallet --num-iterations 1 --output-state state.gz")
    expected, found = (
        State.read(Path("state.gz")).tokens,
        Instances.load(Path("ours.mallet"))[0].tokens,
    )
    assert found.vocabulary == expected.vocabulary
    np.testing.assert_equal(found.arrays(), expected.arrays())


def test_a_state_goes_both_ways(ours, theirs):
    theirs("import-file --input docs.txt --output theirs.mallet --keep-sequence --remove-stopwords")
    model = fixed(3, method="cvb0").fit(themed_model()[1])
    write_state(model, "state.gz")
    theirs(
        "train-topics --input theirs.mallet --input-state state.gz --num-topics 3 "
        "--num-iterations 5 --output-state on.gz"
    )
    assert {*map(tuple, read_state("on.gz").top_words(1))} == {*map(tuple, model.top_words(1))}
    ours(
        "train-topics --input docs.mallet --input-state on.gz --no-inference --output-state same.gz"
    )
    assert gzip.decompress(Path("same.gz").read_bytes()) == gzip.decompress(
        Path("on.gz").read_bytes()
    )
    assert "written by MALLET itself" in ours("train-topics --input theirs.mallet", 1)[1]


def test_any_model_goes_through_a_state_file(method, tmp_path):
    corpus = themed_model()[1]
    model = fixed(3, method=method, average=False).fit(corpus)
    write_state(model, tmp_path / "state")
    again = read_state(tmp_path / "state")
    assert list(again.to_corpus(corpus)) == list(corpus)
    np.testing.assert_allclose(
        again.doc_topic_, model.doc_topic_, atol=1e-12 if method.samples else 0.2
    )
    assert again.resume(corpus, n_iter=5).n_iter_ == 5


def test_training_logs_as_mallet_does_and_repeats_with_a_seed(ours):
    command = (
        "train-topics --input docs.mallet --num-topics 3 --num-iterations 30 --random-seed 7 "
        "--optimize-interval 10 --optimize-burn-in 10 --show-topics-interval 20 --num-top-words 1 "
        "--output-state state --output-state-interval 15"
    )
    out, err = ours(command + " --output-doc-topics one --num-threads 1")
    shapes = re.sub(r"-?\d+\.\d+|\d+(?= sec)", "X", re.sub(r"\t[a-z]+ ", "\tword ", err)).split(
        "\n"
    )
    assert (out, shapes) == (
        "",
        [
            *(
                "Mallet LDA: 3 topics, 2 topic bits, 11 topic mask",
                "Data loaded.",
                "max tokens: 30",
            ),
            *(
                "total tokens: 9000",
                "<10> LL/token: X",
                "",
                *(f"{k}\tX\tword " for k in range(3)),
                "",
            ),
            *("[beta: X] ", "<20> LL/token: X", "[beta: X] ", "<30> LL/token: X", ""),
            *("Total time: X seconds", ""),
        ],
    )
    assert sorted(path.name for path in Path().glob("state*")) == ["state.15", "state.30"]
    ours(command + " --output-doc-topics three --num-threads 3")
    assert Path("one").read_text() == Path("three").read_text()


def test_new_documents_are_inferred_and_evaluated(ours):
    ours("train-topics --input docs.mallet --inferencer-filename m --evaluator-filename e")
    donor = Path("docs.mallet").read_bytes()
    Path("new.txt").write_text("a x The cats bark at zebras\nb x zebras\n")
    ours("import-file --input new.txt --output new.mallet --use-pipe-from docs.mallet")
    assert Path("docs.mallet").read_bytes() == donor
    ours(
        "infer-topics --inferencer m --input new.mallet --output-doc-topics out --num-iterations 9"
    )
    header, *rows = (line.split("\t") for line in Path("out").read_text().splitlines())
    assert (header, [row[:2] for row in rows]) == (
        ["#doc name topic proportion ..."],
        [["0", "a"], ["1", "b"]],
    )
    model, docs = LDA.load("m"), [["cats", "bark"], []]
    np.testing.assert_array_equal(np.array(rows)[:, 2:].astype(float), model.transform(docs))
    out, _ = ours(
        "evaluate-topics --evaluator e --input new.mallet --output-doc-probs p --random-seed 3"
    )
    expected = model.log_likelihood(docs, random_state=3)
    assert (float(out), Path("p").read_text().split()[1]) == (expected.sum(), "0.0")


def test_a_saved_model_is_trained_further(ours):
    Path("run.config").write_text("# settings\nnum-topics = 3\noutput-model: model\n")
    ours("train-topics --config run.config --input docs.mallet --output-topic-keys first")
    ours("train-topics --input-model model --no-inference --output-topic-keys again")
    assert Path("first").read_text() == Path("again").read_text()
    assert "3 topics" in ours("train-topics --input-model model --output-model model")[1]


def test_every_version_of_the_instances_still_opens():
    state = State.load(DATA / "instances-v1.mallet")
    assert (state.instances.names, state.tokens.strings(1)) == (["a", "b"], ["Dogs", "bark"])
    assert (state.instances.pipe.preserve_case, state.alpha.tolist()) == (True, [2.5, 2.5])


def test_folders_are_imported_and_the_xml_is_well_formed(ours):
    write(Path(), "a b/one.txt", "From: me\n\nnew york <&> new york\x01")
    write(Path(), "c/two", "york")
    ours(r"import-dir --input 'a b' c --output dir.mallet --skip-header --token-regex '\S+'")
    files = "--diagnostics-file d --xml-topic-report r --xml-topic-phrase-report p"
    files += " --output-doc-topics t"
    ours(f"train-topics --input dir.mallet --num-topics 1 --output-state s {files}")
    assert Path("t").read_text().split()[1] == f"file:{Path.cwd().as_posix()}/a%20b/one.txt"
    assert gzip.decompress(Path("s").read_bytes()).split(b"\n")[3] == b"0 a%20b/one.txt 0 0 new 0"
    for name in "drp":
        assert "<&>" in [word.text for word in ElementTree.parse(name).iter("word")]
    assert ElementTree.parse("p").find("topic/phrase").text.startswith("new york <&>")


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        ("train-topics --input docs.mallet --num-topic 3", 2, "No such option"),
        ("train-topics --input docs.mallet --num-icm-iterations 3", 2, "does not support"),
        ("import-dir --input . --gram-sizes 1,2", 2, "does not support --gram-sizes"),
        ("import-dir --input . --skip-html", 2, "does not support"),
        ("train-topics", 2, "--input"),
        ("train-topics --input docs.txt", 1, "not a file of import-file"),
        ("train-topics --input-model docs.mallet", 1, "not a model"),
        ("train-topics --input docs.mallet --input-state docs.txt", 1, "line 2: expected #alpha"),
        ("train-topics --input docs.mallet --output-state absent/s", 1, "folder does not exist"),
        ("train-topics --input docs.mallet --output-topic-keys docs.mallet", 1, "overwrite"),
        ("import-file --input docs.txt --line-regex '(a)(b)(c)'", 1, "line 1 does not match"),
        ("infer-topics --inferencer absent --input docs.mallet --output-doc-topics t", 1, "absent"),
        ("bulk-load", 2, "No such command"),
    ],
)
def test_a_fault_is_one_line_and_never_ignored(ours, command, status, message):
    out, err = ours(command, status)
    assert (out, err.count("\n"), message in err) == ("", 1, True)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("0 NA 1 0 dogs 0", "line 5.*also that of 'cats'"),
        ("0 NA 1", "line 5"),
        ("0 NA 1 1 a 2", "0 to 1"),
    ],
)
def test_a_broken_state_is_named(tmp_path, line, message):
    content = (
        f"#doc source pos typeindex type topic\n#alpha : 1 1\n#beta : 0.1\n0 a b 0 0 cats 1\n{line}"
    )
    with pytest.raises(ValueError, match=f"state.*{message}"):
        read_state(write(tmp_path, "state", content))


def test_a_state_of_other_documents_or_with_spaces_is_refused(ours):
    write_state(fixed(2).fit([["cats", "dogs"]]), "s")
    assert "other documents" in ours("train-topics --input docs.mallet --input-state s", 1)[1]
    with pytest.raises(ValueError, match="would shift the columns"):
        write_state(fixed(2).fit([["new york", "dogs"]]), "s")


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_a_double_is_written_in_full_as_java_does(value):
    assert float(text := java.double(value)) == value
    assert re.fullmatch(
        r"-?\d+\.\d+" if 1e-3 <= abs(value) < 1e7 or not value else r"-?\d\.\d+E-?\d+", text
    )


@pytest.mark.filterwarnings(
    "ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"
)
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_little_mallet_wrapper_runs_unchanged(tmp_path):
    import little_mallet_wrapper as wrapper

    program, texts = (
        shutil.which("lda-fast-mallet", path=Path(sys.executable).parent),
        themed()["text"],
    )
    docs = [text.lower().replace(" the ", " ") for text in texts]
    keys, proportions = wrapper.quick_train_topic_model(program, str(tmp_path), 3, docs)
    assert {words[0] for words in keys} == {"cats", "apples", "rockets"}
    assert np.shape(proportions) == (300, 3)
    new, out = str(tmp_path / "new"), str(tmp_path / "out")
    wrapper.import_data(
        program, f"{new}.txt", new, docs[:5], use_pipe_from=f"{tmp_path}/mallet.training"
    )
    wrapper.infer_topics(program, f"{tmp_path}/mallet.model.3", new, out)
    np.testing.assert_allclose(wrapper.load_topic_distributions(out), proportions[:5], atol=0.1)
    weights = wrapper.load_topic_word_distributions(f"{tmp_path}/mallet.word_weights.3")
    assert max(weights[0], key=weights[0].get) == keys[0][0]


def test_a_model_is_written_at_its_intervals_and_at_the_end(ours):
    ours(
        "train-topics --input docs.mallet --num-iterations 25 "
        "--output-model m --output-model-interval 10"
    )
    assert sorted(path.name for path in Path().glob("m*")) == ["m", "m.10", "m.20"]


def test_links_are_followed_and_files_named_as_mallet_does(ours, theirs):
    write(Path(), "other/é (1),a&b+c#.txt", "cats purr softly")
    Path("texts").mkdir()
    Path("texts/link").symlink_to("../other")
    for run, name in ((ours, "ours"), (theirs, "theirs")):
        run(f"import-dir --input texts --output {name} --keep-sequence")
        run(f"train-topics --input {name} --num-topics 1 --output-doc-topics {name}.txt")
    assert_same_values("ours.txt", "theirs.txt")


def test_the_commands_work_in_a_pipe(ours):
    program = shutil.which("lda-fast-mallet", path=Path(sys.executable).parent)
    command = (
        f"{program} import-file --input - --output - < docs.txt | {program} train-topics --input - "
        "--num-iterations 5 --output-doc-topics /dev/null --output-topic-keys /dev/stdout"
    )
    done = subprocess.run(command, shell=True, capture_output=True, text=True, check=True)
    assert [line.split("\t")[:2] for line in done.stdout.splitlines()] == [
        [str(k), "0.5"] for k in range(10)
    ]
