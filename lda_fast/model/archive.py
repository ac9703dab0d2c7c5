"""The container of the model file: a zip of meta.json and .npy arrays, with a checksum."""

import hashlib
import io
import json
import math
import zipfile
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

META = "meta.json"
DIGEST_LENGTH = 64  # the zip's comment: the SHA-256, in hex, of every byte before it
CHUNK = 1 << 22
# What reading a damaged archive, or making sense of its content, can raise.
UNREADABLE = (
    zipfile.BadZipFile,
    ArithmeticError,
    AttributeError,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    TypeError,
    ValueError,
)


def write_archive(file: BinaryIO, meta: dict[str, Any], arrays: dict[str, NDArray[Any]]) -> None:
    """The same content gives the same bytes: members carry no time and are not compressed."""
    with zipfile.ZipFile(file, "w") as archive:
        archive.comment = b"0" * DIGEST_LENGTH
        archive.writestr(zipfile.ZipInfo(META), json.dumps(meta, allow_nan=False))
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, version=(1, 0), allow_pickle=False)
    file.write(_digest(file))


class Archive:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._size = file.seek(0, io.SEEK_END)
        self._zip = zipfile.ZipFile(file)

    def meta(self) -> Any:
        with self._open(self._zip.getinfo(META)) as member:
            return json.load(member)

    def arrays(self) -> dict[str, NDArray[Any]]:
        if _digest(self._file) != self._file.read():
            raise ValueError("its checksum does not match")
        members = [info for info in self._zip.infolist() if info.filename.endswith(".npy")]
        if sum(info.file_size for info in members) > self._size:
            raise ValueError("its arrays claim to be larger than the file")
        return {info.filename.removesuffix(".npy"): self._array(info) for info in members}

    def _open(self, info: zipfile.ZipInfo) -> Any:
        if info.compress_type != zipfile.ZIP_STORED or info.file_size > self._size:
            raise ValueError(f"{info.filename} is compressed, or larger than the file")
        return self._zip.open(info)

    def _array(self, info: zipfile.ZipInfo) -> NDArray[Any]:
        with self._open(info) as member:
            np.lib.format.read_magic(member)
            shape, _, dtype = np.lib.format.read_array_header_1_0(member)
            if math.prod(shape) * dtype.itemsize != info.file_size - member.tell():
                raise ValueError(f"the header of {info.filename} does not match its size")
            member.seek(0)
            return np.asarray(np.lib.format.read_array(member, allow_pickle=False), order="C")


def _digest(file: BinaryIO) -> bytes:
    """Leaves the file positioned at the digest."""
    left = file.seek(0, io.SEEK_END) - DIGEST_LENGTH
    file.seek(0)
    digest = hashlib.sha256()
    while left > 0 and (chunk := file.read(min(left, CHUNK))):
        digest.update(chunk)
        left -= len(chunk)
    return digest.hexdigest().encode()
