"""A Model to and from the model file. docs/model-file.md describes the format."""

import dataclasses
from typing import Any, BinaryIO

import numpy as np
import scipy
from numpy.typing import NDArray

from lda_fast._base.arrays import all_below, are_starts
from lda_fast._base.errors import UNREADABLE, ModelFileError, check_integer, check_number
from lda_fast.corpus.matrix import check_vocabulary
from lda_fast.corpus.text import Tokenizer
from lda_fast.engines import FIRST_TOPICS, METHODS, SHELVED, Table
from lda_fast.model.archive import Archive, write_archive
from lda_fast.model.record import Model, Settings, checked_tokens_seen, stacked
from lda_fast.priors import Priors

FORMAT = "lda_fast"
FORMAT_VERSION = 5
STATE = "state/"
EVENNESS = ("alpha_evenness", "beta_evenness")

type Arrays = dict[str, NDArray[Any]]


def save_model(model: Model, file: BinaryIO) -> None:
    settings = model.settings
    meta = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "settings": {
            "n_topics": settings.n_topics,
            "method": settings.method.name,
            "method_settings": dataclasses.asdict(settings.method),
            "n_iter": settings.n_iter,
            "until_converged": settings.until_converged,
            **_priors_meta(settings.start),
            "priors": settings.priors,
            "warm": settings.warm,
            "average": settings.average,
            "exact": settings.exact,
            "seed": settings.seed,
            "weight_scale": settings.weight_scale,
            "seed_words": settings.seed_words,
            "device": settings.device,
        },
        **_priors_meta(model.priors),
        "iteration": model.iteration,
        "averaged": model.averaged,
        "history": model.history,
        "fingerprint": model.fingerprint,
        "tokens_seen": model.tokens_seen,
        "vocabulary": model.vocabulary,
        "tokenizer": model.tokenizer and _tokenizer_meta(model.tokenizer),
    }
    arrays = {
        **_priors_arrays("start_", settings.start),
        **_priors_arrays("", model.priors),
        **({} if model.doc_starts is None else {"doc_starts": model.doc_starts}),
        **(_table_arrays("doc_topic", stacked(model.doc_topic)) if model.doc_topic else {}),
        **_table_arrays("word_topic", model.word_topic),
        **{STATE + name: array for name, array in model.state.items()},
    }
    write_archive(file, meta, arrays)


def load_model(file: BinaryIO, name: str) -> Model:
    """The kernels trust a model's indices, so a file is checked like any other input."""
    try:
        archive = Archive(file)
        meta = archive.meta()
        if meta["format"] != FORMAT:
            raise ValueError("it belongs to another program")
        version = check_integer("format_version", meta["format_version"], 1)
        if version <= FORMAT_VERSION:
            return _model_from(_migrated(meta, version), archive.arrays((STATE + SHELVED,)))
    except UNREADABLE as error:
        raise ModelFileError(f"{name} is damaged, or not an lda_fast model: {error}") from error
    raise ModelFileError(
        f"{name} has format version {version}, but this lda_fast reads up to version "
        f"{FORMAT_VERSION}; upgrade lda_fast"
    )


def _migrated(meta: dict[str, Any], version: int) -> dict[str, Any]:
    if version < 2:
        meta["settings"].update(until_converged=False, warm=False, weight_scale=1.0)
        meta["tokens_seen"] = None
    if version < 3:
        meta["settings"]["seed_words"] = None
        for priors in (meta, meta["settings"]):
            priors.update(dict.fromkeys(EVENNESS))
    if version < 4 and meta["tokenizer"]:
        new = {"too_common": [], "phrases": [], "text_columns": [], "edition": 1}
        meta["tokenizer"] = new | dict.fromkeys(["pattern", "function_name"]) | meta["tokenizer"]
    if version < 5:
        meta["settings"]["device"] = "cpu"
    return meta


def _model_from(meta: dict[str, Any], arrays: Arrays) -> Model:
    given = meta["settings"]
    n_topics = len(_typed(arrays, "alpha", np.float64))
    settings = Settings(
        n_topics=given["n_topics"],
        method=METHODS[given["method"]](**given["method_settings"]),
        n_iter=given["n_iter"],
        until_converged=given["until_converged"],
        start=_priors_from(given, arrays, "start_", n_topics),
        priors=given["priors"],
        warm=given["warm"],
        average=given["average"],
        exact=given["exact"],
        seed=given["seed"],
        weight_scale=given["weight_scale"],
        seed_words=given["seed_words"],
        device=given["device"],
    )
    vocabulary, tokenizer, seen = meta["vocabulary"], meta["tokenizer"], meta["tokens_seen"]
    has_docs, sampled = "doc_topic/counts" in arrays, STATE + "topics" in arrays
    model = Model(
        settings=settings,
        priors=_priors_from(meta, arrays, "", settings.n_topics),
        doc_topic=(_table_from(arrays, "doc_topic", n_topics),) if has_docs else (),
        word_topic=_table_from(arrays, "word_topic", n_topics),
        averaged=tuple(check_integer("averaged", i, 0) for i in meta["averaged"]),
        iteration=check_integer("iteration", meta["iteration"], 0, settings.n_iter),
        history=tuple({"iteration": record["iteration"], **record} for record in meta["history"]),
        state={k.removeprefix(STATE): v for k, v in arrays.items() if k.startswith(STATE)},
        doc_starts=_typed(arrays, "doc_starts", np.int64) if sampled else None,
        fingerprint=meta["fingerprint"] and str(meta["fingerprint"]),
        tokens_seen=checked_tokens_seen(seen),
        vocabulary=None if vocabulary is None else check_vocabulary(vocabulary),
        tokenizer=tokenizer and _tokenizer_from(tokenizer),
    )
    topics = [
        _typed(arrays, name, np.uint16)
        for name in (STATE + "topics", STATE + FIRST_TOPICS)
        if name in arrays
    ]
    starts = model.doc_starts
    if not (
        all(all_below(array, n_topics) for array in topics)
        and (starts is None or are_starts(starts, len(topics[0])))
        and (starts is None or model.doc_topic[0].shape[0] == len(starts) - 1)
        and model.n_words > 0
        and model.priors.n_words in (None, model.n_words)
        and (vocabulary is None or len(vocabulary) == model.n_words)
    ):
        raise ValueError("its arrays do not agree with each other")
    return model


def _tokenizer_meta(tokenizer: Tokenizer) -> dict[str, Any]:
    return {
        name: sorted(value) if isinstance(value, frozenset) else value
        for name, value in vars(tokenizer).items()
        if name != "function"
    }


def _tokenizer_from(meta: dict[str, Any]) -> Tokenizer:
    def strings(values: Any) -> tuple[str, ...]:
        if not (isinstance(values, list) and all(isinstance(value, str) for value in values)):
            raise ValueError(f"its tokenizer has {values!r:.40} for a list of words")
        return tuple(values)

    phrases = frozenset(map(strings, meta["phrases"]))
    if any(len(phrase) < 2 for phrase in phrases):
        raise ValueError("a phrase has fewer than two words")
    return Tokenizer(
        stop_words=frozenset(strings(meta["stop_words"])),
        phrases=phrases,
        pattern=None if meta["pattern"] is None else str(meta["pattern"]),
        function_name=meta["function_name"] and str(meta["function_name"]),
        edition=check_integer("edition", meta["edition"], 1, Tokenizer.edition),
        too_common=frozenset(strings(meta["too_common"])),
        text_columns=strings(meta["text_columns"]),
    )


def _priors_meta(priors: Priors) -> dict[str, float | None]:
    beta = None if priors.by_word else priors.least_beta
    return {"beta": beta, **{name: getattr(priors, name) for name in EVENNESS}}


def _priors_arrays(prefix: str, priors: Priors) -> Arrays:
    return {
        f"{prefix}alpha": priors.alpha,
        **({f"{prefix}beta": np.asarray(priors.beta)} if priors.by_word else {}),
        **({} if priors.extra is None else _table_arrays(f"{prefix}extra", priors.extra)),
    }


def _priors_from(meta: dict[str, Any], arrays: Arrays, prefix: str, n_topics: int) -> Priors:
    beta = (
        _typed(arrays, f"{prefix}beta", np.float64) if meta["beta"] is None else float(meta["beta"])
    )
    priors, extra = Priors.checked(arrays[f"{prefix}alpha"], beta, n_topics), None
    if f"{prefix}extra/starts" in arrays:
        extra = scipy.sparse.csr_array(_table_from(arrays, f"{prefix}extra", n_topics, np.float64))
        if priors.n_words not in (None, extra.shape[0]):
            raise ValueError(f"{prefix}extra does not agree with {prefix}beta")
    evenness = [meta[name] and check_number(name, meta[name], 1e-10, 1e20) for name in EVENNESS]
    return Priors(priors.alpha, priors.beta, extra, *evenness)


def _typed(arrays: Arrays, name: str, dtype: type, ndim: int = 1) -> NDArray[Any]:
    array = arrays[name]
    if array.dtype != dtype or array.ndim != ndim:
        raise ValueError(f"{name} is {array.dtype} of shape {array.shape}")
    return array


def _table_arrays(name: str, table: Table) -> Arrays:
    if isinstance(table, np.ndarray):
        return {f"{name}/counts": table}
    return {
        f"{name}/counts": table.data,
        f"{name}/topics": table.indices.astype(np.uint16),
        f"{name}/starts": table.indptr.astype(np.int64),
    }


def _table_from(arrays: Arrays, name: str, n_topics: int, dtype: type = np.float32) -> Table:
    dense = f"{name}/starts" not in arrays
    counts = _typed(arrays, f"{name}/counts", dtype, 2 if dense else 1)
    if not 0 <= counts.min(initial=0) <= counts.max(initial=0) < 2**63:
        raise ValueError(f"{name} holds a count that is negative or not finite")
    if dense and counts.shape[1] == n_topics:
        return counts
    topics = _typed(arrays, f"{name}/topics", np.uint16)
    starts = _typed(arrays, f"{name}/starts", np.int64)
    if not (are_starts(starts, len(counts)) and all_below(topics, n_topics)):
        raise ValueError(f"{name} holds an index that is out of range")
    return scipy.sparse.csr_array((counts, topics, starts), shape=(len(starts) - 1, n_topics))
