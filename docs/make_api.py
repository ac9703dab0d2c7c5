"""Build the API reference from the docstrings: python docs/make_api.py > docs/api.md"""

import importlib
import inspect
from collections.abc import Iterator
from functools import cached_property

MODULES = {
    "lda_fast": None,  # all that it exports
    "lda_fast.cluster": ["ClusterCorpus"],
    "lda_fast.report": None,
    "lda_fast.compat.mallet": None,
}
# Their other members are for the package itself.
MEMBERS = {
    "Corpus": "from_texts from_tokens from_matrix ids metadata texts vocabulary doc_lengths "
    "to_matrix hold_out_words",
    "LDA": None,
    "Frame": "columns to_csv to_dict to_pandas to_polars to_records",
}


def signature(function) -> str:
    """Without annotations, which Python versions print differently."""
    parameters = inspect.signature(function).parameters.values()
    bare = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
    return str(inspect.Signature(bare))


def entry(level: int, name: str, member, called: bool) -> Iterator[str]:
    yield f"{'#' * level} `{name}`"
    if called:
        yield f"`{name.rpartition('.')[2]}{signature(member)}`"
    summary, _, rest = (inspect.getdoc(member) or "").partition("\n\n")
    yield from filter(None, [summary, rest and f"```text\n{rest}\n```"])


def members(name: str, kind: type) -> Iterator[str]:
    public = [own for own in dir(kind) if not own.startswith("_")]
    for own in MEMBERS[name].split() if MEMBERS[name] else public:
        member = getattr(kind, own)
        yield from entry(
            4, f"{name}.{own}", member, not isinstance(member, property | cached_property)
        )


def sections() -> Iterator[str]:
    yield "# API reference"
    yield "Built from the docstrings. The [drop-ins](drop-ins.md) have their originals' interfaces."
    for path, names in MODULES.items():
        module = importlib.import_module(path)
        yield f"## `{path}`"
        for name in sorted(names or module.__all__, key=lambda name: (name != "LDA", name)):
            if callable(member := getattr(module, name)):
                made_by_users = name not in ("Choice", "Comparison", "Corpus", "Step")
                is_error = inspect.isclass(member) and issubclass(member, Exception)
                yield from entry(3, name, member, made_by_users and not is_error)
                if name in MEMBERS:
                    yield from members(name, member)


if __name__ == "__main__":
    print("\n\n".join(sections()))
