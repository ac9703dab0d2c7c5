"""From files or a Dask collection to its partitions, none of which is read here."""

import glob
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import dask
from dask.delayed import Delayed
from distributed import Client, Future

from lda_fast._base.files import matching
from lda_fast.cluster.client import submit
from lda_fast.corpus.coerce import is_anndata


def is_source(data: object) -> bool:
    """Whether it is for the workers to read. Strings alone are texts, and not paths."""
    if is_anndata(data):
        return bool(dask.is_dask_collection(getattr(data, "X", None)))
    items = data[:3] if isinstance(data, list | tuple) else [data]
    if items and all(isinstance(item, str) and os.path.isfile(item) for item in items):  # noqa: PTH113
        raise ValueError(
            f"{items[0]!r} names a file, but a string is taken as a text. Pass Path objects"
        )
    return any(
        isinstance(item, os.PathLike | Future) or dask.is_dask_collection(item) for item in items
    )


def partitions_of(source: Any, client: Client) -> list[Path | Delayed | Future]:
    if hasattr(source, "to_delayed"):
        if hasattr(source, "rechunk"):
            if source.ndim > 2:
                raise ValueError(f"counts must be documents by words, not of shape {source.shape}")
            return list(source.rechunk(dict.fromkeys(range(1, source.ndim), -1)).to_delayed().flat)
        return list(source.to_delayed())
    partitions: list[Path | Delayed | Future] = []
    for item in (
        source if isinstance(source, Sequence) and not isinstance(source, str) else [source]
    ):
        if isinstance(item, str | os.PathLike):
            partitions += _files(client, Path(item))
        elif isinstance(item, Delayed | Future):
            partitions.append(item)
        else:
            raise ValueError(
                "expected a list of paths, a Dask collection, or a list of futures or delayed "
                f"values, not {item!r:.40}. Documents in memory can go straight to fit"
            )
    if not partitions:
        raise ValueError("there are no files or partitions to read")
    return partitions


def _files(client: Client, path: Path) -> list[Path]:
    """A worker matches a pattern, since the client may not see the files."""
    if not glob.has_magic(str(path)):
        return [path.absolute()]
    if found := submit(client, matching, path, Path.cwd()).result():
        return list(found)
    raise ValueError(f"the workers find no file that matches {path.absolute()}")
