"""Which format a path is in, and which files reading it would touch."""

import stat
from pathlib import Path

from lda_fast._base.errors import check_choice
from lda_fast.corpus.readers.folder import is_text_file, names_in
from lda_fast.corpus.readers.lines import suffix_of
from lda_fast.corpus.readers.vocabulary import vocabulary_beside

SUFFIXES = {
    "lines": (),
    "files": (),
    "csv": (".csv",),
    "tsv": (".tsv", ".tab"),
    "jsonl": (".jsonl", ".ndjson", ".json"),
    "excel": (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
    "parquet": (".parquet", ".pq"),
    "ldac": (".dat", ".ldac", ".lda-c"),
    "uci": (".uci",),
    "mtx": (".mtx", ".mm"),
    "npz": (".npz",),
}
FORMATS = tuple(SUFFIXES)
COUNT_FORMATS = ("ldac", "uci", "mtx", "npz")
# Read as one document per line, these would give a wrong result, or a misleading error.
UNREADABLE = (
    ".xml",
    ".zip",
    ".tar",
    ".tgz",
    ".bz2",
    ".xz",
    ".pdf",
    ".doc",
    ".docx",
    ".h5ad",
)
MOST_BESIDE_COUNTS = 10  # a folder with more text files than this is about those


def resolve(path: Path, format: str | None) -> tuple[Path, str]:
    """The file or folder to read, and its format. A folder can stand for its file of counts."""
    if format is not None:
        check_choice("format", format, FORMATS)
    if not stat.S_ISDIR(path.stat().st_mode):
        if format == "files":
            raise ValueError(f"{path} is not a folder")
        if format is None and suffix_of(path.name) == ".lda":
            raise ValueError(f"{path} is named as a model, where documents are expected")
        if format is None and suffix_of(path.name) in UNREADABLE:
            raise ValueError(
                f"{path}: {suffix_of(path.name)} files are not supported. The formats are "
                f"{', '.join(FORMATS)}"
            )
        return path, format or _by_name(path)
    if format == "files":
        return path, format
    if format not in (None, *COUNT_FORMATS):
        raise ValueError(f"{path} is a folder; in the format {format!r}, name one file to read")
    files = sorted(filter(Path.is_file, path.iterdir()))
    counts = [file for file in files if _by_name(file) in ([format] if format else COUNT_FORMATS)]
    counts = [file for file in counts if _by_name(file) == "ldac"] or counts
    few_texts = bool(counts) and sum(map(is_text_file, names_in(path))) <= MOST_BESIDE_COUNTS
    if len(counts) == 1 and (few_texts or format):
        return counts[0], _by_name(counts[0])
    if format or few_texts:
        kind = f"in the format {format!r}" if format else "of counts"
        raise ValueError(f"{path} holds {len(counts)} files {kind}, not one; name the file to read")
    return path, "files"


def files_read(path: Path, format: str | None) -> list[Path]:
    source, found = resolve(path, format)
    if found == "files":
        return [source / name for name in names_in(source) if format or is_text_file(name)]
    return [source, *filter(None, [vocabulary_beside(source)] if found in COUNT_FORMATS else [])]


def _by_name(file: Path) -> str:
    default = "uci" if file.name.lower().startswith("docword.") else "lines"
    return next((name for name, own in SUFFIXES.items() if suffix_of(file.name) in own), default)
