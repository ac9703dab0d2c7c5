"""Killed processes, full disks, shared models and long lives."""

import errno
import json
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from helpers import assert_same_fit, fixed, python, synthetic
from lda_fast import LDA

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs fork and POSIX signals")
METHODS = ["gibbs", "polya_urn", "cvb0", "sdm"]

# Each trial has a folder of its own, with an early checkpoint that the next write replaces.
TRIALS = """
import json, os, resource, shutil, signal, sys, time
from pathlib import Path
import numpy as np
from helpers import synthetic
from lda_fast import LDA

root, counts, rng = Path(sys.argv[1]), synthetic(200)[0], np.random.default_rng(0)

def trials(n_each):
    for start in sorted(root.glob("*.lda")):
        later = LDA.load(start).resume(counts, checkpoint=root / "later")
        writes = {
            "save": later.save,
            "checkpoint": lambda path: LDA.load(start).resume(
                counts, checkpoint=path, checkpoint_every=1
            ),
        }
        for way, write in writes.items():
            for i in range(n_each):
                (folder := root / start.stem / way / str(i)).mkdir(parents=True)
                yield i, write, Path(shutil.copy(start, folder / "run"))
"""
KILLS = """
for i, write, path in trials(8):
    if (child := os.fork()) == 0:
        try:
            signal.alarm(60)
            while True:
                write(path)
        finally:
            os._exit(1)
    deadline = time.monotonic() + 10
    while i % 2 and len(os.listdir(path.parent)) == 1 and time.monotonic() < deadline:
        pass
    time.sleep(rng.uniform(0, 0.001 if i % 2 else 0.04))
    os.kill(child, signal.SIGKILL)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL
"""
FULL_DISKS = """
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
usual, errors = resource.getrlimit(resource.RLIMIT_FSIZE), []
for i, write, path in trials(6):
    write(root / "whole")
    size = min(path.stat().st_size, (root / "whole").stat().st_size)
    room = [0, 100, size // 4, size // 2, size * 3 // 4, size - 1][i]
    if i == 5 and path.parts[-3] == "checkpoint":
        room = size * 4 // 5  # the checkpoints in between have other sizes
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, usual[1]))
    try:
        write(path)
        errors.append(None)
    except OSError as error:
        errors.append(error.errno)
    resource.setrlimit(resource.RLIMIT_FSIZE, usual)
print(json.dumps(errors))
"""
MANY_FITS = """
import gc, json, threading
import numpy as np, psutil
from lda_fast import CVB0, SCVB0, SDM, SVB, VB, LDA, Gibbs, PartialGibbs, PolyaUrn
from lda_fast._base.threads import Workers

start = Workers.__init__  # work this small would otherwise start no threads
Workers.__init__ = lambda self, n_jobs, work: start(self, n_jobs, 10**9)
methods = [CVB0(), SCVB0(), SDM(), SVB(), VB()]
for kind in (Gibbs, PartialGibbs, PolyaUrn):
    methods += [kind(kernel="dense"), kind(kernel="sparse")]
counts, process = np.random.default_rng(0).poisson(1, (20, 30)), psutil.Process()

def use_after(n_fits):
    for i in range(n_fits):
        settings = {"n_iter": 2, "n_jobs": 2, "priors": "fixed", "init": "random"}
        LDA(4, method=methods[i % len(methods)], random_state=i, **settings).fit(counts)
    gc.collect()
    return process.memory_info().rss, threading.active_count(), process.num_fds()

print(json.dumps([use_after(110), use_after(1000)]))
"""


def in_a_child(script, *arguments):
    return python("-c", script, *arguments, PYTHONPATH=str(Path(__file__).parent)).stdout


def unbroken_runs(root):
    """Leaves each method's early checkpoint in `root`."""
    counts, runs = synthetic(200)[0], {}
    for name in METHODS:
        model, path = fixed(5, method=name, n_iter=6), root / f"{name}.lda"
        model.fit(counts, checkpoint=path, checkpoint_every=2, callback=lambda s: s.iteration == 3)
        runs[name] = model.fit(counts)
    return runs


@posix_only
def test_a_killed_write_leaves_a_whole_file_that_resumes(tmp_path):
    runs = unbroken_runs(tmp_path)
    in_a_child(TRIALS + KILLS, tmp_path)
    for name, unbroken in runs.items():
        for path in tmp_path.glob(f"{name}/*/*/run"):
            assert_same_fit(LDA.load(path).resume(synthetic(200)[0]), unbroken)
    for way in ("save", "checkpoint"):
        assert list(tmp_path.glob(f"*/{way}/*/.lda_fast-*.tmp")), "no kill landed inside a write"


@posix_only
def test_a_full_disk_is_an_error_that_leaves_the_old_file_and_no_draft(tmp_path):
    runs = unbroken_runs(tmp_path)
    errors = json.loads(in_a_child(TRIALS + FULL_DISKS, tmp_path))
    assert errors == [errno.EFBIG] * len(list(tmp_path.glob("*/*/*/run")))
    for name, unbroken in runs.items():
        before = (tmp_path / f"{name}.lda").read_bytes()
        for path in tmp_path.glob(f"{name}/*/*/run"):
            assert list(path.parent.iterdir()) == [path]
            assert path.read_bytes() == before
        assert_same_fit(LDA.load(path).resume(synthetic(200)[0]), unbroken)


def test_threads_can_all_make_the_first_transform_of_a_model(method, tmp_path):
    rng = np.random.default_rng(0)
    docs = [[f"w{w}" for w in row] for row in rng.integers(0, 300, (60, 40))]
    model = fixed(20, method=method, n_iter=3, n_jobs=1).fit(docs)
    model.save(tmp_path / "model")
    expected, together = model.transform(docs), threading.Barrier(6, timeout=60)

    def transform(fresh, first):
        together.wait()
        return fresh.transform(docs[first:])

    for fresh in (LDA.load(tmp_path / "model"), fixed(20, method=method, n_iter=3).fit(docs)):
        with ThreadPoolExecutor(6) as pool:
            for first, rows in enumerate(pool.map(transform, [fresh] * 6, range(6))):
                np.testing.assert_array_equal(rows, expected[first:])


@posix_only
def test_a_thousand_fits_leak_no_memory_threads_or_files():
    (resident, *handles), (resident_after, *handles_after) = json.loads(in_a_child(MANY_FITS))
    assert handles_after == handles
    assert resident_after - resident < 2e6
