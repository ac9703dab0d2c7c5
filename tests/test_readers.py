import contextlib
import gzip
import io

import numpy as np
import pytest
import scipy
from hypothesis import given
from hypothesis import strategies as st

from helpers import write
from lda_fast import LDAWarning, read

TEXT = "café cats\n\ndogs\u2028bark\x0cloudly\n"
WORDS = [["café", "cats"], [], ["dogs", "bark", "loudly"]]
LDAC = "2 0:1 2:2\n0\n1 1:3\n"
COUNTS = [[1, 0, 2], [0, 0, 0], [0, 3, 0]]
UCI = "3\n3\n3\n1 1 1\n1 3 2\n3 2 3\n"
MTX = "%%MatrixMarket matrix coordinate integer general\n% note\n3 3 3\n3 2 3\n1 3 2\n1 1 1\n"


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
        ("docs.xml", "<a>cats</a>", {}, r"\.xml files are not supported"),
        ("docs.txt", MTX, {}, "set the format to 'mtx'"),
        ("docs.txt", UCI, {}, "set the format to 'uci'"),
        ("docs.txt", TEXT, {"text_column": "text"}, "read as lines, and the text column option"),
        ("docs.txt", TEXT, {"vocabulary": "words"}, "read as lines, and the vocabulary option"),
        ("docs.txt.gz", TEXT, {}, r"docs\.txt\.gz is damaged"),
        ("docs.txt.gz", gzip.compress(TEXT.encode(), mtime=0)[:-9], {}, "is damaged"),
        ("docs.npz", TEXT, {}, "not a sparse matrix"),
        ("docs.npz", "", {}, "not a sparse matrix"),
        ("docs.xlsx", TEXT, {}, "not a workbook"),
        ("docs.parquet", TEXT, {}, "not Parquet"),
        ("docs.txt", LDAC, {}, "holds LDA-C counts"),
        ("docs.dat", TEXT, {}, "set the format to 'lines'"),
        ("docs.dat", LDAC, {"min_df": 2}, "min_df applies to text"),
        ("docs.txt", TEXT, {"encoding": "klingon"}, "unknown encoding"),
        ("docs.txt", "cats", {"encoding": "utf-16"}, r"docs\.txt.*not valid utf-16"),
        ("docs.txt", b"a\rb\r\xe9 c\r", {}, "line 3: not valid"),
        ("docs.txt", b"a\r\nb\n\xe9 c\r", {}, "line 3: not valid"),
        ("docs.mtx", "%%MatrixMarket matrix coordinate real\n1 2 0\n", {}, "end in a symmetry"),
        ("docs.txt", TEXT, {"format": "pdf"}, "format must be one of"),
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


def npz_of(counts):
    scipy.sparse.save_npz(file := io.BytesIO(), scipy.sparse.csc_array(counts))
    return file.getvalue()


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("docword.pets.txt", UCI),
        ("docword.pets.txt", "\ufeff\r\n" + UCI.replace("\n", "  \r\n").replace("1 3", "\n1\t3")),
        ("docs.uci", "3\n3\n4\n1 3 1\n3 2 3\n1 1 1\n1 3 1"),
        ("docs.mtx", MTX),
        ("docs.MM", "\ufeff" + MTX.replace("integer", "real").replace("\n", "\r\n\r\n")),
        ("docs.mtx", "%%MatrixMarket matrix array real general\n3 3\n" + "\n".join("100003200")),
        ("docs.ldac", LDAC),
        pytest.param("docs.npz", npz_of(COUNTS), id="npz"),
    ],
)
def test_each_format_of_counts_gives_the_same(tmp_path, name, content, zipped):
    content = content.encode() if isinstance(content, str) else content
    path = write(tmp_path, name + ".gz" * zipped, gzip.compress(content) if zipped else content)
    write(tmp_path, "vocab.pets.txt" if "pets" in name else "docs.vocab", "ant\nbee\ncat\n")
    for corpus in (read(path), read(tmp_path), next(read(path, stream=True).blocks())):
        assert corpus.to_matrix().toarray().tolist() == COUNTS
        assert corpus.vocabulary == ("ant", "bee", "cat")


def test_matrix_market_that_is_symmetric_or_by_word(tmp_path):
    scipy.io.mmwrite(path := tmp_path / "docs.mtx", scipy.sparse.coo_array([[1, 2], [2, 1]]))
    assert "symmetric" in path.read_text()
    assert read(path).to_matrix().toarray().tolist() == [[1, 2], [2, 1]]
    scipy.io.mmwrite(path, scipy.sparse.coo_array(np.array(COUNTS[:2]).T))
    write(tmp_path, "vocab.txt", "ant\nbee\ncat\n")
    assert list(read(path)) == [["ant", "cat", "cat"], []]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.uci", UCI.replace("1 1 1", "1 0 1"), "line 4: Column index is not from 1"),
        ("a.uci", UCI.replace("3 2 3", "4 2 3"), "line 6: Row index is not from 1"),
        ("a.uci", UCI.replace("3 2 3", "3 2 1,5"), "line 6: expected numbers"),
        ("a.uci", UCI.replace("3 2 3", "3 2"), "line 6: "),
        ("a.uci", UCI.replace("3 2 3", "3 2.5 3"), "line 6: "),
        ("a.uci", UCI.replace("3 2 3", "3 2 -3"), "not negative"),
        ("a.uci", UCI[:-6], "line 3: promises more entries"),
        ("a.uci", UCI + "2 2 2", "line 7: Too many lines"),
        ("a.uci", UCI[2:], "line 3: expected the numbers of documents"),
        ("a.uci", "3\n3\n" + "9" * 15 + "\n1 1 1", "line 3: promises more entries"),
        ("a.mtx", MTX.replace("1 1 1", "0 1 1"), "line 6: Row index"),
        ("a.mtx", MTX.replace("3 3 3\n", ""), "line 4: Column index"),
        ("a.mtx", MTX[2:], "expected a %%MatrixMarket line"),
        ("a.mtx", "", "expected a %%MatrixMarket line"),
    ],
)
def test_a_broken_matrix_names_its_file_and_line(tmp_path, name, content, message):
    with pytest.raises(ValueError, match=f"{name}.*{message}"):
        read(write(tmp_path, name, content))


def test_a_folder_has_a_document_in_each_text_file(tmp_path):
    write(tmp_path, "pets/b.TXT", "\ufeffdogs\r\nbark")
    write(tmp_path, "pets/a.txt.gz", gzip.compress(b"cats"))
    write(tmp_path, "fruit/10041", "")
    write(tmp_path, ".git/config", "hidden")
    write(tmp_path, "fruit/scan.html", "plums")
    with pytest.warns(LDAWarning, match=r"Skipped .* 1 \.html"):
        corpus = read(tmp_path)
    assert list(corpus) == [[], ["cats"], ["dogs", "bark"]]
    assert corpus.ids.tolist() == ["fruit/10041", "pets/a.txt.gz", "pets/b.TXT"]
    assert corpus.metadata["folder"].tolist() == ["fruit", "pets", "pets"]
    assert read(tmp_path, format="files")[1] == ["plums"]


def test_a_folder_without_text_says_what_it_has(tmp_path):
    write(tmp_path, "a.csv", "text\ncats")
    with pytest.raises(ValueError, match=r"no text files, only 1 \.csv"):
        read(tmp_path)


def test_a_stray_file_of_counts_does_not_stand_for_a_folder_of_texts(tmp_path):
    write(tmp_path, "old.dat", LDAC)
    for d in range(11):
        write(tmp_path, f"pets/{d}.txt", "cats")
    with pytest.warns(LDAWarning, match="Skipped"):
        assert len(read(tmp_path)) == 11


def test_ldac_in_several_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr("lda_fast.corpus.readers.ldac.PIECE", 2)
    path = write(tmp_path, "a.ldac", "1 0:2\n0\n2 3:1 1:1\n1 1:1\n")
    expected = [[2, 0, 0, 0], [0, 0, 0, 0], [0, 1, 0, 1], [0, 1, 0, 0]]
    assert read(path).to_matrix().toarray().tolist() == expected
    with pytest.raises(ValueError, match="line 3: promises 2 words but lists 1"):
        read(write(tmp_path, "a.ldac", "1 0:2\n\n2 3:1\n"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("array real symmetric\n2 300\n" + "1\n" * 600, "line 2: .* must be square"),
        ("array real general\n0 0\n1\n1\n", "line 2: promises 0 entries, not 2"),
        ("array real general\n0 5\n", "line 2: the matrix has no entries"),
        ("array real symmetric\n2 2\n1\n1\n", "line 2: promises 3 entries, not 2"),
        ("array real skew-symmetric\n1 1\n1\n1\n", "line 2: promises 0 entries, not 2"),
        ("array real general\n2 1\n1 7\n1\n", "line 3: expected numbers, 1 on a line"),
        ("coordinate pattern general\n1 9 1\n1 9 5\n", "line 3: expected numbers, 2 on a line"),
    ],
)
def test_matrix_market_that_scipy_would_misread_or_crash_on(tmp_path, content, message):
    with pytest.raises(ValueError, match=message):
        read(write(tmp_path, "a.mtx", f"%%MatrixMarket matrix {content}"))


def test_matrix_market_that_is_symmetric(tmp_path):
    path = write(tmp_path, "a.mtx", "%%MatrixMarket matrix array integer symmetric\n2 2\n1\n2\n3")
    assert read(path).to_matrix().toarray().tolist() == [[1, 2], [2, 3]]
