import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lda_fast import read

TEXT = "café cats\n\ndogs\u2028bark\x0cloudly\n"
WORDS = [["café", "cats"], [], ["dogs", "bark", "loudly"]]
LDAC = "2 0:1 2:2\n0\n1 1:3\n"
COUNTS = [[1, 0, 2], [0, 0, 0], [0, 3, 0]]


def write(folder, name, content):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


@pytest.mark.parametrize(
    "content",
    [TEXT, "\ufeff" + TEXT, TEXT.replace("\n", "\r\n"), TEXT.replace("\n", "\r"), TEXT[:-1]],
)
def test_a_line_is_a_document(tmp_path, content):
    assert list(read(write(tmp_path, "docs.txt", content))) == WORDS


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16"])
def test_another_encoding_is_named_and_then_read(tmp_path, encoding):
    path = write(tmp_path, "docs.txt", "cats\ncafé\n".encode(encoding))
    with pytest.raises(ValueError, match=r"docs\.txt, line \d: not valid utf-8.*encoding option"):
        read(path)
    assert list(read(path, encoding=encoding)) == [["cats"], ["café"]]


@pytest.mark.parametrize(
    "content",
    [
        LDAC,
        "\ufeff" + LDAC.replace("\n", "\r\n"),
        LDAC.replace(" ", "\t").replace("\n", " \n\n"),
        "3 2:1 0:1 2:1\n0 \n1 1:3.0",
    ],
)
def test_ldac_as_people_save_it(tmp_path, content):
    corpus = read(write(tmp_path, "docs.DAT", content))
    assert corpus.to_matrix().toarray().tolist() == COUNTS
    assert corpus.vocabulary is None


@pytest.mark.parametrize("name", ["vocab.txt", "docs.vocab", "docs.dat.vocab", "docs.tokens"])
def test_the_vocabulary_beside_an_ldac_file_is_found(tmp_path, name):
    write(tmp_path, name, "ant\r\nbee \r\ncat\r\nunused\r\n\r\n")
    for source in (write(tmp_path, "docs.dat", LDAC), tmp_path):
        assert read(source).vocabulary == ("ant", "bee", "cat", "unused")
        assert read(source)[0] == ["ant", "cat", "cat"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("1 7:1", "word id 7 is out of range"),
        ("1 -1:1", "expected LDA-C"),
        ("1 0:-2", "expected LDA-C"),
        ("1 0:0.5", "whole numbers"),
        ("3 0:1", "promises 3 words but lists 1"),
        ("0:1 1:1", "expected LDA-C"),
        ("1 0:" + "9" * 30, "expected LDA-C"),
    ],
)
def test_a_broken_ldac_line_is_named(tmp_path, line, message):
    vocabulary = write(tmp_path, "words", "ant\nbee\ncat\n")
    with pytest.raises(ValueError, match=rf"docs\.dat, line 2: .*{message}"):
        read(write(tmp_path, "docs.dat", f"1 0:1\n{line}\n"), vocabulary=vocabulary)


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("docs.csv", "id,text\n1,cats\n", {}, r"\.csv files are not supported"),
        ("docs.txt", LDAC, {}, "holds LDA-C counts"),
        ("docs.dat", TEXT, {}, "set the format to 'lines'"),
        ("docs.dat", LDAC, {"min_df": 2}, "min_df applies to text"),
        ("docs.txt", TEXT, {"encoding": "klingon"}, "unknown encoding"),
        ("docs.txt", "cats", {"encoding": "utf-16"}, r"docs\.txt.*not valid utf-16"),
        ("docs.txt", TEXT, {"format": "uci"}, "format must be one of"),
    ],
)
def test_a_file_is_never_read_as_what_it_is_not(tmp_path, name, content, options, message):
    with pytest.raises(ValueError, match=message):
        read(write(tmp_path, name, content), **options)


def test_a_gap_in_the_vocabulary_is_refused(tmp_path):
    write(tmp_path, "vocab.txt", "ant\n\nbee\ncat\n")
    with pytest.raises(ValueError, match=r"vocab\.txt, line 2"):
        read(write(tmp_path, "docs.dat", LDAC))


@given(st.text("0123: \n.-", max_size=16))
def test_any_ldac_text_is_read_in_full_or_refused(tmp_path_factory, content):
    path = write(tmp_path_factory.getbasetemp(), "any.dat", content)
    with contextlib.suppress(ValueError, MemoryError):
        counts = [float(pair.split(":")[1]) for pair in content.split() if ":" in pair]
        assert read(path).n_tokens == sum(counts)
