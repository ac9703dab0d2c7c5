"""Finding files, and writing one so that a failure never harms the one it replaces."""

import errno
import glob
import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import BinaryIO

type PathLike = str | os.PathLike[str]


def matching(pattern: Path, folder: Path = Path()) -> list[Path]:
    """In the order of their names. A file that has this very name comes before any pattern."""
    if (folder / pattern).exists():
        return [folder / pattern]
    names = glob.glob(str(pattern), root_dir=folder, recursive=True)  # noqa: PTH207
    return sorted(folder / name for name in names)


def check_writable(path: PathLike) -> None:
    """Find out before a long job that its result cannot be written."""
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(errno.ENOENT, "The folder does not exist", str(target.parent))
    if target.exists() and not target.is_file():
        raise OSError(errno.EINVAL, "Not a regular file", str(path))
    try:
        tempfile.TemporaryFile(dir=target.parent).close()
    except OSError as error:
        raise PermissionError(
            error.errno, "The folder is not writable", str(target.parent)
        ) from error


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """Write beside `path`, and rename over it once the whole file is on disk."""
    check_writable(path)
    target = Path(path).resolve()
    draft = target.with_name(f".lda_fast-{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("x+b") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def is_device(path: PathLike) -> bool:
    """Or a pipe: something that can be written to, but not replaced."""
    return Path(path).is_char_device() or Path(path).is_fifo()


def writing(path: PathLike) -> AbstractContextManager[BinaryIO]:
    """As `replacing`, for what is written from start to end and so can go to a device."""
    return Path(path).open("wb") if is_device(path) else replacing(path)
