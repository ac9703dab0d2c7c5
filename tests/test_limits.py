"""Input past each limit is refused with its cause, in a process with little address space."""

import io
import json
import re
import sys
import zipfile

import numpy as np
import pytest
from scipy import sparse

from helpers import fixed, python, write
from lda_fast.engines.census import Census
from lda_fast.engines.sampling import check_rows
from lda_fast.model import archive

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs an enforced RLIMIT_AS")

CHILD = """
import json, os, resource, sys
resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
import numpy as np
from scipy import sparse
from lda_fast import LDA, choose_k, read

def fit(counts, n_topics=2, **settings):
    return LDA(n_topics, n_iter=1, n_jobs=1, priors="fixed", **settings).fit(counts)

def wide(n_words):
    return sparse.csr_array(([1], [n_words - 1], [0, 1]), shape=(1, n_words))

os.chdir(sys.argv[1])
outcomes = {}
for call in sys.argv[2:]:
    try:
        eval(call)
        outcomes[call] = "accepted"
    except Exception as error:
        outcomes[call] = f"{type(error).__name__}: {error}"
print(json.dumps(outcomes))
"""
MTX = "%%MatrixMarket matrix coordinate integer general\n"
FILES = {
    "wide.uci": f"1\n{2**31}\n1\n1 1 1\n",
    "tall.uci": f"{10**14}\n1\n1\n1 1 1\n",
    "full.uci": f"1\n1\n{10**14}\n1 1 1\n",
    "long.uci": f"1\n1\n1\n1 1 {10**14}\n",
    "wide.mtx": f"{MTX}1 {2**31} 1\n1 1 1\n",
    "tall.mtx": f"{MTX}{10**14} 1 1\n1 1 1\n",
    "full.mtx": f"{MTX}1 1 {10**14}\n1 1 1\n",
    "vast.mtx": f"{MTX}{10**30} 1 1\n1 1 1\n",
    "dense.mtx": "%%MatrixMarket matrix array real general\n1000000 1000000\n1\n",
    "wide.ldac": f"1 {2**31 - 1}:1\n",
    "full.ldac": f"{10**14} 0:1\n",
    "long.ldac": f"1 0:{10**14}\n",
}
NEEDS = r"needs [\d,.]+ GB of memory"
# Which of the two comes first depends on the machine's memory.
TOO_LONG = rf"MemoryError: .*2,147,483,648 tokens {NEEDS}|ValueError: row 0 .*2,147,483,647"
REFUSALS = {
    "fit([[1]], 65_536)": "ValueError: n_topics .*65,?535",
    "fit([[1]], 10**12)": "ValueError: n_topics .*65,?535",
    "choose_k([[1, 2]] * 20, [2, 65_536])": "ValueError: n_topics .*65,?535",
    "fit([[1]], alpha=1e11)": "ValueError: alpha",
    "fit([[1]], beta=1e-11)": "ValueError: beta",
    "fit([[1, 2]], 2_001).report('report.html')": "ValueError: .*2,000 topics, not 2,001",
    "fit([[1]]).log_likelihood([[1]], n_particles=100_001)": "ValueError: n_particles .*100,?000",
    "fit([[1]]).sample_proportions([[1]], 100_001)": "ValueError: n_draws .*100,?000",
    "fit(wide(2**31))": "ValueError: .*2,147,483,648 columns; the limit is 2,147,483,647",
    "fit(wide(2**40).tocoo())": "ValueError: .*columns; the limit is 2,147,483,647",
    "fit(wide(2**31 - 1), 60_000, method='sdm')": f"MemoryError: .*{NEEDS}",
    "fit(wide(2**31 - 1), 60_000, method='cvb0')": f"MemoryError: .*{NEEDS}",
    "fit([[2**31]])": TOO_LONG,
    "fit([[2**30, 2**30]])": TOO_LONG,
    "fit([[1]]).transform([[2**31]])": TOO_LONG,
    "fit([[2**31 + 0.5]], method='cvb0')": "ValueError: row 0 .*limit is 2,147,483,647",
    "fit(np.full((10**5, 1), 10**9))": f"MemoryError: .*100,000,000,000,000 tokens {NEEDS}",
    "fit(sparse.coo_array(([1], ([0], [0])), (10**13, 1)))": f"MemoryError: .*{NEEDS}",
    "fit([[5 * 10**8]])": f"MemoryError: .*{NEEDS}",
    "fit(wide(10**8))": f"MemoryError: .*{NEEDS}",
    "fit(wide(10**5), 8_000, method='sdm')": f"MemoryError: .*{NEEDS}",
    "read('full.npz')": "Error: full.npz",
    "read('wide.uci')": "ValueError: wide.uci.*limit is 2,147,483,647",
    "read('wide.mtx')": "ValueError: wide.mtx.*limit is 2,147,483,647",
    "read('wide.npz')": "ValueError: wide.npz.*limit is 2,147,483,647",
    "read('wide.ldac')": "ValueError: wide.ldac, line 1: word id 2147483647 is out of range",
    "read('tall.uci')": f"MemoryError: tall.uci.* rows {NEEDS}",
    "read('tall.mtx')": f"MemoryError: tall.mtx.* rows {NEEDS}",
    "read('tall.npz')": f"MemoryError: tall.npz.* rows {NEEDS}",
    "read('vast.mtx')": "ValueError: vast.mtx",
    "read('full.uci')": "ValueError: full.uci, line 3: promises more entries",
    "read('full.mtx')": "ValueError: full.mtx, line 2: promises more entries",
    "read('dense.mtx')": "ValueError: dense.mtx, line 2: promises 1,000,000,000,000 entries, not 1",
    "read('full.ldac')": "ValueError: full.ldac, line 1: promises",
    "read('long.uci')": f"MemoryError: .*tokens {NEEDS}",
    "read('long.ldac')": f"MemoryError: .*tokens {NEEDS}",
    "LDA.load('array.lda')": "ModelFileError: .*array.lda.* does not match its size",
    "LDA.load('topics.lda')": "ModelFileError: .*topics.lda.*n_topics",
    "LDA.load('member.lda')": "ModelFileError: .*member.lda.*larger than the file",
    "LDA.load('zeros.lda')": "ModelFileError: .*zeros.lda is damaged, or not",
}


def huge_header():
    header = {"descr": "<f8", "fortran_order": False, "shape": (10**13,)}
    np.lib.format.write_array_header_1_0(file := io.BytesIO(), header)
    return file.getvalue()


def copy_changed(source, target, name, change, claimed_size=None):
    """Change one member of a zip, and keep a model file's checksum valid."""
    with zipfile.ZipFile(source) as old, target.open("w+b") as file:
        with zipfile.ZipFile(file, "w") as new:
            new.comment = old.comment
            for member in old.namelist():
                content = old.read(member)
                new.writestr(member, change(content) if member == name else content)
            if claimed_size:
                new.getinfo(name).file_size = claimed_size
        if old.comment:
            file.write(archive._digest(file))


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")
    for name, content in FILES.items():
        write(folder, name, content)
    for name, shape in {"wide": (1, 2**31), "tall": (10**14, 1), "small": (1, 1)}.items():
        sparse.save_npz(folder / name, sparse.coo_array(([1], ([0], [0])), shape))
    copy_changed(folder / "small.npz", folder / "full.npz", "data.npy", lambda _: huge_header())
    fixed(2).fit([[1, 2]]).save(model := folder / "model")
    copy_changed(model, folder / "array.lda", "alpha.npy", lambda _: huge_header())
    copy_changed(model, folder / "member.lda", "alpha.npy", bytes, claimed_size=10**14)
    topics = b'"n_topics": 2', b'"n_topics": 2000000000'
    copy_changed(model, folder / "topics.lda", "meta.json", lambda meta: meta.replace(*topics))
    with (folder / "zeros.lda").open("wb") as file:
        file.truncate(4 << 30)  # more than the child's memory, but a hole on disk
    done = python("-c", CHILD, folder, *REFUSALS, OPENBLAS_NUM_THREADS="1")
    (folder / "zeros.lda").unlink()
    return json.loads(done.stdout)


@pytest.mark.parametrize("call", REFUSALS)
def test_input_past_a_limit_is_refused_with_its_cause(outcomes, call):
    assert re.search(REFUSALS[call], outcomes[call]), outcomes[call]


def test_too_many_tokens_of_one_word_are_refused():
    """Only the census is made, since the corpus would take 30 GB."""
    most = Census(np.array([2**31 - 1]), np.array([1]), np.array([2**31 - 1]))
    assert check_rows(most) is most
    with pytest.raises(ValueError, match=r"one word .* at most 2,147,483,647 tokens"):
        check_rows(Census(np.array([2**30]), np.array([2]), np.array([2**31])))
