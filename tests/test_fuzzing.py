"""The fuzzer's starting points are valid, and what it has found stays mended."""

import pytest

from fuzzing import DATA, TARGETS, accepts, seeds


@pytest.mark.parametrize("name", TARGETS)
def test_each_target_starts_from_an_input_that_it_accepts(name, tmp_path):
    assert accepts(name, tmp_path, seeds(name)[0])


@pytest.mark.parametrize("file", sorted((DATA / "findings").iterdir()), ids=lambda file: file.name)
def test_a_finding_is_refused_with_a_clear_error(file, tmp_path):
    assert not accepts(file.name.partition(".")[0], tmp_path, file.read_bytes())
