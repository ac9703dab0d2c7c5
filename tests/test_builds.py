from pathlib import Path

import pytest

import fingerprint
from helpers import python
from lda_fast._base.isa import AVAILABLE

NATIVE_WIDTHS = {"baseline": ("1", "4"), "avx2": ("8",), "avx512": ("16",)}


@pytest.mark.parametrize("isa", NATIVE_WIDTHS)
def test_every_cpu_build_gives_the_same_bits_in_another_process(isa):
    if isa not in AVAILABLE:
        pytest.skip(f"this CPU cannot run the {isa} build")
    done = python(Path(fingerprint.__file__), LDA_FAST_ISA=isa, PYTHONHASHSEED=str(len(isa)))
    name, width, digest = done.stdout.split()
    assert name == isa
    assert width in NATIVE_WIDTHS[isa]
    assert digest == fingerprint.digest()


def test_a_build_that_cannot_run_is_refused_by_name():
    done = python("-c", "import lda_fast", check=False, LDA_FAST_ISA="sse9")
    assert done.returncode == 1
    assert "LDA_FAST_ISA='sse9' cannot run here" in done.stderr
