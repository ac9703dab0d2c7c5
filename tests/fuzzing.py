"""Coverage-guided fuzzing of every parser, and of the model loader. Needs atheris.

python tests/fuzzing.py model -max_total_time=60     # and any other option of libFuzzer

A target may raise ValueError or MemoryError, and nothing else. Each input that did raise something
else is kept in data/findings, under its target's name, and test_fuzzing.py runs those.
"""

import contextlib
import io
import sys
import tempfile
import warnings
import zipfile
from functools import partial
from pathlib import Path
from unittest import mock

if __name__ == "__main__":
    import atheris

    atheris.instrument_imports(include=["lda_fast"]).__enter__()

from lda_fast import LDA, Corpus, read
from lda_fast._base import memory
from lda_fast.cli.seeds import read_seed_words
from lda_fast.compat.mallet import java, read_state
from lda_fast.compat.mallet.instances import Instances
from lda_fast.evaluation.dates import as_dates
from lda_fast.model import archive

DATA = Path(__file__).parent / "data"
BETWEEN = b"\n<member>"
FRUIT = ["apples and pears ripen", "pears, plums and apples", "Plums ripen; apples fall"]
TEXTS = [*FRUIT, "cats chase dogs", "dogs bark at cats", "Mice fear cats and dogs"] * 10


def unpacked(path):
    """The members end to end, so that a change gets past the checksums."""
    with zipfile.ZipFile(path) as file:
        return BETWEEN.join(name.encode() + b"=" + file.read(name) for name in file.namelist())


def packed(content):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as zipped:
        zipped.comment = b"0" * archive.DIGEST_LENGTH
        for name, _, member in (part.partition(b"=") for part in content.split(BETWEEN)):
            zipped.writestr(zipfile.ZipInfo(name[:99].decode("latin-1")), member)
    file.write(archive._digest(file))
    return file.getvalue()


def use_model(path):
    model = LDA.load(path)
    model.summary()
    model.transform(TEXTS[:2])
    model.save(path)
    if model.n_iter_ < 30:
        model.resume(TEXTS, n_iter=model.n_iter_ + 1)
    model.partial_fit(TEXTS[:2])


def use_corpus(path, **options):
    corpus = read(path, **options)
    corpus.metadata.write_csv(io.BytesIO())


def split(path):
    texts = path.read_bytes().decode(errors="surrogateescape").split("\n")
    Corpus.from_texts(texts, phrases=texts[0] == "" or texts[:1])


def match(path):
    java.pattern(path.read_text("utf-8")).findall("Some text, 12")


def parse_dates(path):
    date_format, *values = path.read_text("utf-8").split("\n")
    as_dates("date", values, date_format or None)


TABLE = 'A title\n\nid,text,year\n1,"cats, and ""dogs""\nbark",2020\n2,plums,1.5\n'
MATRIX = "%%MatrixMarket matrix coordinate integer general\n% note\n2 3 2\n1 1 2\n2 3 1\n"
STATE = "#doc\n#alpha : 0.5 0.1\n#beta : 0.01\n0 NA 0 0 cats 1\n2 NA 0 1 dogs 0\n"
MODELS = sorted(DATA.glob("*.lda"))
# What to do with a file, and the files to start from.
TARGETS = {
    "csv": (partial(use_corpus, format="csv"), [TABLE, "sep=;\ntext;n\ncats;1\n"]),
    "tsv": (partial(use_corpus, format="tsv"), [TABLE.replace(",", "\t")]),
    "jsonl": (
        partial(use_corpus, format="jsonl"),
        ['{"text": "cats", "id": [1]}\n"dogs"', '["a b"]'],
    ),
    "lines": (use_corpus, ["cats and dogs\r\n\nplums\n"]),
    "ldac": (partial(use_corpus, format="ldac"), ["2 0:1 3:2.0\n0\n"]),
    "uci": (partial(use_corpus, format="uci"), ["2\n3\n2\n1 1 2\n2 3 1\n"]),
    "mtx": (
        partial(use_corpus, format="mtx"),
        [MATRIX, "%%MatrixMarket matrix array real symmetric\n2 2\n1\n2\n3\n"],
    ),
    "text": (split, ["new york\n<b>New York</b> &amp; don't http://a.b 東京都に住んでいます"]),
    "seed-words": (partial(read_seed_words, encoding="utf-8"), ["sport: goal, match\n"]),
    "dates": (parse_dates, ["\n2024-01-31T10:00Z\n3 May 2021\n13/1/20\n45000", "%d.%m.%y\n1.2.03"]),
    "java-pattern": (match, [r"\p{L}[\p{L}\p{P}]+\p{Alpha}"]),
    "state": (read_state, [STATE]),
    "instances": (Instances.load, [unpacked(DATA / "instances-v1.mallet")]),
    "model": (use_model, list(map(unpacked, MODELS))),
    "zip": (use_model, [MODELS[0].read_bytes()]),
}


def seeds(name):
    return [seed if isinstance(seed, bytes) else seed.encode() for seed in TARGETS[name][1]]


def accepts(name, folder, content):
    path = Path(folder, "input")
    with (
        mock.patch.object(memory, "available_bytes", partial(int, 10**8)),
        warnings.catch_warnings(),
    ):
        warnings.simplefilter("ignore")
        path.write_bytes(packed(content) if name in ("model", "instances") else content)
        with contextlib.suppress(ValueError, MemoryError):
            TARGETS[name][0](path)
            return True
    return False


def main(name, *options):
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as corpus:
        for number, seed in enumerate(seeds(name)):
            Path(corpus, str(number)).write_bytes(seed)
        keep = f"-artifact_prefix={DATA / 'findings' / name}."
        arguments = [sys.argv[0], corpus, keep, "-timeout=20", *options]
        atheris.Setup(arguments, lambda content: accepts(name, folder, content) and None)
        atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
