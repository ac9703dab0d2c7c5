"""The container of the model file: a zip of meta.json and .npy arrays, with a checksum."""

import hashlib
import io
import json
import math
import zipfile
from collections.abc import Mapping
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from lda_fast._base.memory import require_memory
from lda_fast._base.shelf import Shelf

META = "meta.json"
DIGEST_LENGTH = 64  # the zip's comment: the SHA-256, in hex, of every byte before it
CHUNK = 1 << 22


def write_archive(
    file: BinaryIO, meta: dict[str, Any], arrays: Mapping[str, NDArray[Any] | Shelf]
) -> None:
    """The same content gives the same bytes: members carry no time and are not compressed."""
    with zipfile.ZipFile(file, "w") as archive:
        archive.comment = b"0" * DIGEST_LENGTH
        archive.writestr(zipfile.ZipInfo(META), json.dumps(meta, allow_nan=False))
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                _write_array(member, array)
    file.write(_digest(file))


def _write_array(member: Any, array: NDArray[Any] | Shelf) -> None:
    if not isinstance(array, Shelf):
        np.lib.format.write_array(member, array, version=(1, 0), allow_pickle=False)
        return
    header = {"descr": array.dtype.str, "fortran_order": False, "shape": (len(array),)}
    np.lib.format.write_array_header_1_0(member, header)
    for stretch in array.stretches():
        member.write(stretch.data)


class Archive:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._size = file.seek(0, io.SEEK_END)
        self._zip = zipfile.ZipFile(file)

    def meta(self) -> Any:
        with self._open(self._zip.getinfo(META)) as member:
            return json.load(member)

    def arrays(self, shelved: tuple[str, ...] = ()) -> dict[str, Any]:
        """Those whose names start with one of `shelved` go to a Shelf."""
        members = [info for info in self._zip.infolist() if info.filename.endswith(".npy")]
        if sum(info.file_size for info in members) > self._size:
            raise ValueError("its arrays claim to be larger than the file")
        held = (info.file_size for info in members if not info.filename.startswith(shelved))
        require_memory(sum(held), "The file")
        if _digest(self._file) != self._file.read():
            raise ValueError("its checksum does not match")
        return {
            info.filename.removesuffix(".npy"): self._array(info, info.filename.startswith(shelved))
            for info in members
        }

    def _open(self, info: zipfile.ZipInfo) -> Any:
        if info.compress_type != zipfile.ZIP_STORED or info.file_size > self._size:
            raise ValueError(f"{info.filename} is compressed, or larger than the file")
        return self._zip.open(info)

    def _array(self, info: zipfile.ZipInfo, shelve: bool) -> NDArray[Any] | Shelf:
        with self._open(info) as member:
            np.lib.format.read_magic(member)
            shape, _, dtype = np.lib.format.read_array_header_1_0(member)
            if math.prod(shape) * dtype.itemsize != info.file_size - member.tell():
                raise ValueError(f"the header of {info.filename} does not match its size")
            if shelve:
                if dtype != Shelf.dtype or len(shape) != 1:
                    raise ValueError(f"{info.filename} is {dtype} of shape {shape}")
                chunks = iter(lambda: member.read(CHUNK), b"")
                return Shelf(np.frombuffer(chunk, Shelf.dtype) for chunk in chunks)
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
