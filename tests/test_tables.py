"""Texts in tables: CSV, TSV, JSON Lines, Excel, Parquet and data frames."""

import csv
import gzip
import io
import json
import os
import threading
from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import sparse

from helpers import fixed, write
from lda_fast import Corpus, Frame, LDAWarning, read

ROWS = [
    ["id", "text", "label"],
    ["007", 'Cats purr, and "dogs" bark', 1],
    ["b", "", 0],
    ["c", "Plums ripen;\napples fall", 1],
]
WORDS = [["cats", "purr", "dogs", "bark"], [], ["plums", "ripen", "apples", "fall"]]
RECORDS = [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]


def delimited(rows=ROWS, **options):
    csv.writer(text := io.StringIO(), **{"lineterminator": "\n"} | options).writerows(rows)
    return text.getvalue()


def workbook(**sheets):
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return file.getvalue()


FILES = {
    "clean.csv": delimited(),
    "semicolons.csv": delimited(delimiter=";"),
    "tabs.csv": delimited(delimiter="\t"),
    "pipes.CSV": delimited(delimiter="|"),
    "windows.csv": "\ufeff" + delimited(lineterminator="\r\n"),
    "quoted.csv": delimited(quoting=csv.QUOTE_ALL),
    "declared.csv": "sep=;\n" + delimited(delimiter=";"),
    "blank rows.csv": delimited([[], *ROWS[:2], ["", "", ""], [" "], *ROWS[2:], []]),
    "title.csv": "Survey of pets, 2024\n\n" + delimited(delimiter=";"),
    "padded title.csv": delimited([["Text", "", ""], ["Source:", "us", ""], *ROWS]),
    "two-cell title.csv": delimited([["Pet survey", "Draft", ""], *ROWS]),
    "header.csv": delimited([[" ID", " TEXT ", "Label "], *ROWS[1:]]),
    "spaces.csv": delimited().replace('007,"', '007, "').replace("id,text,", "id, text, "),
    "empty column.csv": delimited([[*row, ""] for row in ROWS]),
    "joined.csv": delimited([*ROWS[:2], ["\ufeffid", *ROWS[0][1:]], *ROWS[2:]]),
    "zipped.csv.gz": gzip.compress(delimited().encode()),
    "clean.tsv": delimited(delimiter="\t"),
    "unquoted.tsv": 'A\ttitle:\nid\ttext\tlabel\n007\t"Cats purr dogs bark\t1\nb\t\t0\n'
    'c\tPlums ripen apples fall"\t1\n',
    "clean.jsonl": "\n".join(map(json.dumps, RECORDS)),
    "windows.ndjson": "\ufeff"
    + "\r\n\r\n".join(map(json.dumps, RECORDS)).replace("text", "Text", 1),
    "list.json": json.dumps(RECORDS, indent=1),
    "clean.xlsx": workbook(data=ROWS),
    "title.xlsx": workbook(notes=[["About this"]], data=[["Survey"], [], *ROWS[:2], [], *ROWS[2:]]),
    "zipped.xlsx.gz": gzip.compress(workbook(data=ROWS)),
    "clean.parquet": pd.DataFrame(RECORDS).replace({"text": {"": None}}).to_parquet(),
}


def assert_is_the_table(corpus):
    assert list(corpus) == WORDS
    assert corpus.ids.tolist() == ["007", "b", "c"]
    assert list(corpus.metadata.to_dict().values()) == [["007", "b", "c"], [1, 0, 1]]


@pytest.mark.parametrize("name", FILES)
def test_a_table_as_people_save_it(tmp_path, name):
    path = write(tmp_path, name, FILES[name])
    assert_is_the_table(read(path))
    assert_is_the_table(read(path, text_column="Text", id_column="id "))
    assert read(path, stream=True).vocabulary == read(path).vocabulary


@pytest.mark.parametrize("library", [pd, pl])
def test_a_data_frame_is_read_as_a_file_is(library):
    assert_is_the_table(read(library.DataFrame(RECORDS)))
    with pytest.raises(ValueError, match="row 1: text is missing"):
        read(library.DataFrame({"text": ["cats", None]}))
    with pytest.raises(ValueError, match=r"lda_fast\.read"):
        fixed(2).fit(library.DataFrame(RECORDS))
    assert fixed(2).fit(library.DataFrame({"a": [1, 2], "b": [0, 3]})).vocabulary_ == ("a", "b")


def test_a_pandas_index_gives_the_ids():
    frame = pd.DataFrame(RECORDS).set_index("id")
    assert_is_the_table(read(frame))
    assert Corpus.from_texts(frame["text"])[1:].ids.tolist() == ["b", "c"]
    assert read(pd.DataFrame(RECORDS).drop(columns="id")[1:]).ids.tolist() == [1, 2]


def test_anndata_brings_its_names_and_columns():
    cells = pytest.importorskip("anndata").AnnData(
        sparse.csr_matrix([[1, 0], [2, 3]]),
        obs=pd.DataFrame({"kind": pd.Categorical(["t", None])}, index=["c1", "c2"]),
        var=pd.DataFrame(index=["g1", "g2"]),
    )
    assert read(cells).metadata.to_dict() == {"id": ["c1", "c2"], "kind": ["t", None]}
    assert fixed(2).fit(cells).vocabulary_ == ("g1", "g2")


def test_a_very_long_field_is_read(tmp_path):
    corpus = read(write(tmp_path, "a.csv", delimited([["id", "text"], [1, "cats\n" * 50_000]])))
    assert corpus.n_tokens == 50_000


def test_the_text_column_is_found_only_where_it_is_plain(tmp_path):
    rows = [["who", "Review"], ["Ann", "cats purr and dogs bark"], ["Bo", "ripe plums fall down"]]
    assert read(write(tmp_path, "a.csv", delimited([["A title"], *rows])))[1][0] == "ripe"
    with pytest.raises(ValueError, match="name the column"):
        read(path := write(tmp_path, "a.csv", delimited(rows[1:])))
    assert read(path, header=False, text_column="2", id_column="1").ids.tolist() == ["Ann", "Bo"]
    path = write(tmp_path, "a.csv", "title,body\ncats purr and purr,dogs bark and bark\n")
    with pytest.raises(ValueError, match="The columns are 'title', 'body'"):
        read(path)
    assert read(path, text_column=["body", "title"])[0][::3] == ["dogs", "cats"]


def test_one_column_may_hold_commas_and_empty_texts(tmp_path):
    for separator in ",;":
        content = delimited([["text"], ["cats, dogs"], [""], ["figs, plums"]], delimiter=separator)
        corpus = read(write(tmp_path, "a.csv", content))
        assert list(corpus) == [["cats", "dogs"], [], ["figs", "plums"]]


def test_a_value_that_spells_the_name_is_not_taken_for_the_header(tmp_path):
    rows = [["kind", "body"], ["text", "cats purr and dogs bark"], ["image", "ripe plums fall now"]]
    assert read(write(tmp_path, "a.csv", delimited(rows))).metadata["kind"][0] == "text"


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.csv", delimited(), {"text_column": "body"}, "'body'. The columns are 'id', 'text', 'l"),
        ("a.csv", delimited(delimiter=";"), {"text_column": "x"}, "columns are 'id', 'text'"),
        ("a.csv", delimited(), {"id_column": "key"}, "no column named 'key'"),
        ("a.csv", "text,text\na,b", {}, "more than one column"),
        ("a.csv", delimited() + "d,cats, dogs,1\n", {}, "line 6: expected 3 fields, not 4"),
        ("a.csv", delimited() + "\nd,cats\n", {}, "line 7: expected 3 fields, not 2"),
        ("a.csv", 'id,text\n1,"cats\n2,dogs\n', {}, "line 2: a quote"),
        ("a.csv", "text\ncafé".encode("latin-1"), {}, "line 2: not valid utf-8"),
        ("a.csv", "\n\n", {}, "is empty"),
        ("a.jsonl", '{"text": "cats"}\n\n{"text": null}', {}, "line 3: text is missing"),
        ("a.jsonl", '{"text": "cats"}\n{"id": 2}', {}, "line 2: text is missing"),
        ("a.jsonl", '{"text": "cats"}\n{"text": "do', {}, "line 2, column 10"),
        ("a.jsonl", '{"text": "cats"}\n5', {}, "line 2: expected an object"),
        ("a.jsonl", '{"text": ["cats"]}', {}, "line 1: text is .*not a text"),
        ("a.xlsx", workbook(a=ROWS, b=ROWS), {}, "several sheets.*'a', 'b'"),
        ("a.xlsx", workbook(a=ROWS), {"sheet": "b"}, "no sheet named 'b'"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_a_fault_is_named_with_its_place(tmp_path, name, content, options, message):
    with pytest.raises(ValueError, match=f"{name}.*{message}"):
        read(write(tmp_path, name, content), **options)


@given(
    st.lists(st.tuples(st.text('ab ,;\t|"\n'), st.integers()), min_size=1, max_size=5),
    st.sampled_from(",;\t"),
)
def test_any_written_table_is_read_back(tmp_path_factory, rows, separator):
    # Tabs and line breaks in one quoted text can also spell whole rows of a TSV without quoting.
    assume(separator != "\t" or not any("\t" in text and "\n" in text for text, _ in rows))
    content = delimited([("text", "n"), *rows], delimiter=separator)
    corpus = read(write(tmp_path_factory.getbasetemp(), "any.csv", content))
    assert [text.split() for text in corpus.texts] == [text.split() for text, _ in rows]
    assert list(map(int, corpus.metadata["n"])) == [n for _, n in rows]


def test_a_model_reads_new_files_as_it_did_the_first(tmp_path):
    rows = [["body", "text"], ["the cats purr", "other words"], ["the dogs bark", "more"]]
    path = write(tmp_path, "a.csv", delimited(rows))
    model = fixed(2).fit(read(path, text_column="body", stop_words=["purr"]))
    assert model.read(path)[0] == ["the", "cats"]
    assert model.read(write(tmp_path, "b.txt", "the purr"))[0] == ["the"]


def test_text_stays_text_in_a_spreadsheet_and_a_notebook(tmp_path):
    texts = ["=1+1", "@x", "-cmd", "+a", "\t=b", "-1.5", 'a;=b "c"\r\nd', None, date(2024, 1, 2)]
    with pytest.warns(LDAWarning, match="apostrophe"):
        Frame({"=name": texts, "n": np.arange(9) / -3}).to_csv(tmp_path / "a.csv")
    with (tmp_path / "a.csv").open(newline="") as file:
        rows = list(csv.reader(file))
    safe = ["'=name", "'=1+1", "'@x", "'-cmd", "'+a", "'\t=b", *texts[5:7], "", "2024-01-02"]
    assert [row[0] for row in rows] == safe
    assert rows[2][1] == "-0.33333333"
    assert "<b>" not in Frame({"<b>": ["<b>"]})._repr_html_()


def test_a_frame_converts_with_its_types():
    frame = Frame({"id": ["007", None], "n": [1, 2], "x": np.array([0.5, 1])})
    assert frame.to_pandas().dtypes.tolist()[1:] == [np.int64, np.float64]
    assert frame.to_polars().to_dicts() == frame.to_records()
    assert frame.between({"n": [3, 4]}, {"x": [5, 6]}).columns == ["n_", "id", "n", "x", "x_"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ids": [1]}, "'ids' has 1 values, for 2 documents"),
        ({"metadata": {"year": "ab"}}, "'year' must list a value"),
        ({"metadata": [1, 2]}, "must map names to columns"),
    ],
)
def test_columns_must_fit_the_documents(options, message):
    with pytest.raises(ValueError, match=message):
        Corpus.from_texts(["cats", "dogs"], **options)


@pytest.mark.parametrize(
    ("content", "options", "last"),
    [
        (
            "user,post,type\nann,a b,photo\nbo,Good morning,text\n",
            {"text_column": "post"},
            "Good morning",
        ),
        ("id,comment\nR1,cats purr and dogs bark at the old moon\nR2,Text\n", {}, "Text"),
        (
            "id;comment;score\n1;ripe plums fall down;0,5\n2;cats and dogs bark;1,5\n",
            {},
            "cats and dogs bark",
        ),
        ("1;cats, dogs\n2;cows, pigs\n", {"header": False, "text_column": "2"}, "cows, pigs"),
        (
            "id,comment,\n1,ripe plums fall down,x\n2,cats and dogs bark,y\n",
            {},
            "cats and dogs bark",
        ),
        (
            "review,\nripe plums fall down,1\ncats and dogs bark,2\n",
            {"text_column": "review"},
            "cats and dogs bark",
        ),
        ('id,text\n1,a\n2,"one  \ntwo" \n', {}, "one  \ntwo"),
    ],
)
def test_the_header_and_separator_are_not_mistaken(tmp_path, content, options, last):
    assert read(write(tmp_path, "a.csv", content), **options).texts[1:].tolist() == [last]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
@pytest.mark.parametrize("format", ["csv", "tsv", "jsonl"])
def test_a_pipe_is_read_whole(tmp_path, format):
    rows = [("id", "text"), *((d, "cats") for d in range(5000))]
    content = delimited(rows, delimiter="\t" if format == "tsv" else ",")
    if format == "jsonl":
        content = json.dumps([dict(zip(rows[0], row, strict=True)) for row in rows[1:]], indent=1)
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=[content], daemon=True).start()
    assert read(pipe, format=format).ids.tolist() == list(range(5000))


def test_a_blank_row_that_no_id_would_reveal_is_reported(tmp_path):
    with pytest.warns(LDAWarning, match="1 blank rows, from row 3"):
        assert len(read(write(tmp_path, "a.csv", "text\ncats\n\ndogs\n\n"))) == 2


def test_a_named_index_and_long_ids_survive(tmp_path):
    frame = pd.DataFrame({"doc": ["a", "b"], "text": ["cats", "dogs"]})
    for drop in (True, False):
        assert read(frame.set_index("doc", drop=drop)).ids.tolist() == ["a", "b"]
    path = write(tmp_path, "a.parquet", frame.set_index("doc").to_parquet())
    assert read(path).ids.tolist() == ["a", "b"]
    corpus = read(write(tmp_path, "a.csv", "id,text\n1234567890123456789,cats\n,dogs"))
    assert corpus.metadata.to_pandas()["id"][0] == 1234567890123456789


@pytest.mark.parametrize("header", ["a_4,a,a", "a,a,a_3", "column_3,,a"])
def test_no_column_is_lost_to_a_name_that_was_made_up(tmp_path, header):
    metadata = read(write(tmp_path, "t.csv", f"text,{header}\ncats,1,2,3\n")).metadata
    assert [metadata[name][0] for name in metadata.columns] == [1, 2, 3]
    own = max(header.split(","), key=len)
    assert metadata[own][0] == header.split(",").index(own) + 1


@pytest.mark.parametrize("label", ["columns", "tocoo"])
def test_a_label_does_not_make_a_series_of_texts_a_matrix(label):
    texts = pd.Series(["cats purr", "dogs bark"], [label, "other"])
    assert fixed(2).fit(texts).vocabulary_ == ("bark", "cats", "dogs", "purr")
