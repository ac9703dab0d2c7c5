import copy
import io
import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest

from helpers import assert_same_fit, fixed
from lda_fast import LDA, Gibbs, ModelFileError, Stream
from lda_fast._base import memory
from lda_fast.model import archive, load_model
from lda_fast.model.file import FORMAT_VERSION

DATA = Path(__file__).parent / "data"


@pytest.fixture
def saved(tmp_path):
    fixed(2, method=Gibbs("sparse"), n_iter=2).fit([["a", "b"], ["b"]]).save(tmp_path / "model")
    return tmp_path / "model"


def rewrite(path, change):
    """Edit a model file, and give it a valid checksum again."""
    reader = archive.Archive(io.BytesIO(path.read_bytes()))
    meta, arrays = reader.meta(), reader.arrays()
    change(meta, arrays)
    with path.open("w+b") as file:
        archive.write_archive(file, meta, arrays)


@pytest.mark.filterwarnings("ignore:These documents do not determine")
@pytest.mark.parametrize("way", ["file", "pickle", "deepcopy"])
def test_a_copy_is_whole(method, texts, tmp_path, way):
    model = LDA(3, method=method, n_iter=20, alpha=[0.1, 0.2, 0.3], random_state=2**64 - 1)
    expected = model.fit([*texts, "naïve κόσμος cats"]).transform(texts)
    model.save(tmp_path / "model")
    copied = {
        "file": lambda: LDA.load(tmp_path / "model"),
        "pickle": lambda: pickle.loads(pickle.dumps(model)),
        "deepcopy": lambda: copy.deepcopy(model),
    }[way]()
    assert_same_fit(copied, model)
    np.testing.assert_array_equal(copied.transform(texts), expected)
    assert (copied.seed_, list(copied.alpha)) == (2**64 - 1, [0.1, 0.2, 0.3])
    assert copied.method == (method.name if way == "file" and method == type(method)() else method)
    copied.save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == (tmp_path / "model").read_bytes()


def test_a_pickle_from_before_seed_words_opens(texts):
    state = LDA(2).__getstate__() | {"_fitted": (DATA / "v2-gibbs.lda").read_bytes()}
    del state["seed_words"]
    (model := LDA.__new__(LDA)).__setstate__(state)
    assert (repr(model), model.n_iter_) == ("LDA(2)", 18)


def test_an_unfitted_model_pickles():
    assert repr(pickle.loads(pickle.dumps(LDA(3, n_jobs=2)))) == "LDA(3, n_jobs=2)"


@pytest.mark.filterwarnings("ignore:These documents do not determine")  # true of so tiny a corpus
@pytest.mark.parametrize("name", sorted(file.stem for file in DATA.glob("*.lda")))
def test_every_format_version_still_opens(name, texts):
    model = LDA.load(DATA / f"{name}.lda")
    expected = json.loads((DATA / f"{name}.json").read_text())
    assert model.top_words(3) == expected.pop("top_words")
    assert model.history_ == expected.pop("history")
    np.testing.assert_allclose(model.transform(texts[:6]), expected.pop("transform"), atol=1e-3)
    for key, values in expected.items():
        np.testing.assert_allclose(getattr(model, key)[:6], values, rtol=1e-12, err_msg=key)
    assert (model.n_iter_, model.seed_) == (18, 5)
    if not name.endswith(("added", "cluster")):
        assert model.resume(Stream(texts) if name.endswith("stream") else texts).n_iter_ == 20


def test_every_format_version_has_a_saved_model():
    versions = {int(file.name.split("-")[0][1:]) for file in DATA.glob("*.lda")}
    assert versions == set(range(1, FORMAT_VERSION + 1))


@pytest.mark.parametrize(
    ("method", "name"), [("cvb0", "shares"), ("cvb0", "totals"), ("sdm", "clocks")]
)
def test_a_state_of_the_wrong_size_is_not_resumed(method, name, texts, tmp_path):
    fixed(2, method=method, n_iter=2).fit(texts, checkpoint=tmp_path / "run")
    rewrite(tmp_path / "run", lambda _, a: a.update({f"state/{name}": a[f"state/{name}"][1:]}))
    with pytest.raises(ValueError, match=f"does not match .* {name}"):
        LDA.load(tmp_path / "run").resume(texts, n_iter=4)


def test_every_cut_and_every_changed_byte_is_caught(saved):
    content = saved.read_bytes()
    for i, byte in enumerate(content):
        for damaged in (content[:i], content[:i] + bytes([byte ^ 1 << i % 8]) + content[i + 1 :]):
            with pytest.raises(ModelFileError, match=r"^name "):
                load_model(io.BytesIO(damaged), "name")


def test_other_kinds_of_file_are_refused(tmp_path):
    np.savez(tmp_path / "arrays.npz", alpha=np.ones(2))
    (tmp_path / "pickled").write_bytes(pickle.dumps({}))
    for name in ("arrays.npz", "pickled"):
        with pytest.raises(ModelFileError, match=f"{name} is damaged, or not an lda_fast model"):
            LDA.load(tmp_path / name)


def test_a_newer_format_is_refused_by_its_version(tmp_path):
    with zipfile.ZipFile(tmp_path / "model", "w") as file:
        file.writestr("meta.json", json.dumps({"format": "lda_fast", "format_version": 99}))
    with pytest.raises(ModelFileError, match=r"version 99.*upgrade"):
        LDA.load(tmp_path / "model")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("word_topic/topics", 2),
        ("word_topic/starts", 99),
        ("word_topic/counts", -1),
        ("doc_topic/counts", np.nan),
        ("doc_starts", 7),
        ("state/topics", 2),
        ("alpha", 0),
    ],
)
def test_values_out_of_range_are_refused_even_with_a_valid_checksum(saved, name, value):
    rewrite(saved, lambda meta, arrays: arrays[name].put(1, value))
    with pytest.raises(ModelFileError):
        LDA.load(saved)


def test_a_header_that_claims_a_huge_array_is_refused_before_allocating(saved, monkeypatch):
    def write_header_only(member, array, **options):
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**12,)}
        np.lib.format.write_array_header_1_0(member, header)

    monkeypatch.setattr(np.lib.format, "write_array", write_header_only)
    rewrite(saved, lambda meta, arrays: None)
    with pytest.raises(ModelFileError, match="does not match its size"):
        LDA.load(saved)


def test_a_sampler_state_that_contradicts_itself_is_not_resumed(saved):
    rewrite(saved, lambda meta, arrays: arrays["state/word_lists"].put(0, 9))
    with pytest.raises(ValueError, match="does not match"):
        LDA.load(saved).resume([["a", "b"], ["b"]], n_iter=5)


@pytest.mark.parametrize("failure", [KeyboardInterrupt, OSError])
def test_an_interrupted_save_leaves_the_old_file(saved, monkeypatch, failure):
    def fail(*arguments, **options):
        raise failure

    before = saved.read_bytes()
    monkeypatch.setattr(np.lib.format, "write_array", fail)
    with pytest.raises(failure):
        fixed(3).fit([[1, 2]]).save(saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_a_file_that_is_larger_than_memory_is_refused(saved, monkeypatch):
    monkeypatch.setattr(memory, "ALWAYS_FITS", 0)
    monkeypatch.setattr(memory, "available_bytes", lambda: 100)
    with pytest.raises(MemoryError, match="The file needs"):
        LDA.load(saved)
