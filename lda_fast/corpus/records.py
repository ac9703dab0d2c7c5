"""What travels with the documents: their ids, other columns and raw texts."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lda_fast._base.frame import Frame, objects

# A mapping from names to columns, or a pandas or Polars data frame.
type Metadata = Any


@dataclass(frozen=True, eq=False)
class Records:
    metadata: Frame = field(default_factory=lambda: Frame({}))
    id_column: str | None = None
    texts: NDArray[np.object_] | None = None

    @classmethod
    def checked(
        cls,
        n_docs: int,
        ids: Iterable[Any] | None,
        metadata: Metadata,
        texts: NDArray[np.object_] | None = None,
    ) -> "Records":
        """The ids become the first column: under a pandas index's own name, or else "id"."""
        if not (metadata is None or isinstance(metadata, Mapping) or hasattr(metadata, "columns")):
            raise ValueError(f"metadata must map names to columns, not be {metadata!r:.40}")
        labels: Any = () if metadata is None else getattr(metadata, "columns", metadata)
        frame = Frame({str(name): column_of(metadata[name], name, n_docs) for name in labels})
        if ids is None:
            return cls(frame, None, texts)
        name = str(getattr(ids, "name", None) or "id")
        frame = frame.between({name: column_of(ids, "ids", n_docs)}, {})
        return cls(frame, frame.columns[0], texts)

    def select(self, docs: NDArray[np.intp]) -> "Records":
        texts = None if self.texts is None else self.texts[docs]
        return Records(self.metadata.take(docs), self.id_column, texts)


def values_of(column: Any) -> list[Any]:
    """Plain Python values, with None for each kind of gap."""
    if hasattr(column, "isna") and getattr(column, "nlevels", 1) == 1:
        column = column.astype(object).where(~column.isna(), None)
    elif isinstance(column, np.ndarray) and column.dtype.kind == "M":
        column = column.astype("datetime64[us]")  # finer ones would turn into integers
    values = column.tolist() if hasattr(column, "tolist") else list(column)
    return [None if isinstance(value, float) and value != value else value for value in values]


def index_of(data: Any) -> Any:
    """A pandas object's index, unless it only counts the rows."""
    index = getattr(data, "index", None)
    if index is None or callable(index):
        return None
    return None if index.name is None and index.tolist() == list(range(len(index))) else index


def column_of(values: Any, name: object, n_docs: int) -> NDArray[np.object_]:
    if isinstance(values, str | Mapping | set) or not isinstance(values, Iterable):
        raise ValueError(f"{name!r} must list a value for each document, not be {values!r:.40}")
    column = objects(values_of(values))
    if len(column) != n_docs:
        raise ValueError(f"{name!r} has {len(column):,} values, for {n_docs:,} documents")
    return column
