import signal
from functools import cache

import matplotlib
import pytest
from hypothesis import settings

from lda_fast import CVB0, LDA, SCVB0, SDM, SVB, VB, DeviceError, Gibbs, PartialGibbs, PolyaUrn

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")
matplotlib.use("agg")
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts without it

SAMPLERS = {
    "dense": Gibbs("dense"),
    "sparse": Gibbs("sparse"),
    "partial dense": PartialGibbs("dense"),
    "partial sparse": PartialGibbs("sparse"),
    "urn dense": PolyaUrn(kernel="dense"),
    "urn sparse": PolyaUrn(kernel="sparse"),
}
VARIATIONAL = {method.name: method for method in (CVB0(), SDM(), SCVB0(), VB(), SVB())}


ON_GPU = pytest.param("cuda", marks=pytest.mark.gpu)


@cache
def _why_no_gpu():
    try:
        LDA(1, device="cuda")
    except (ModuleNotFoundError, DeviceError) as error:
        return str(error)


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and (reason := _why_no_gpu()):
        pytest.skip(reason)


def _engine(name, monkeypatch):
    """The GPU's is a method and a device, which is then every new model's default."""
    if name != "cuda":
        return (SAMPLERS | VARIATIONAL)[name]
    monkeypatch.setitem(LDA.__init__.__kwdefaults__, "device", "cuda")
    return PartialGibbs()


@pytest.fixture(params=[*SAMPLERS, *VARIATIONAL, ON_GPU])
def method(request, monkeypatch):
    """Every engine. The contract tests run once for each."""
    return _engine(request.param, monkeypatch)


@pytest.fixture(params=[*SAMPLERS, ON_GPU])
def sampler(request, monkeypatch):
    return _engine(request.param, monkeypatch)


@pytest.fixture(params=SAMPLERS)
def cpu_sampler(request):
    return SAMPLERS[request.param]


@pytest.fixture(params=["dense", "sparse"])
def gibbs(request):
    return SAMPLERS[request.param]


@pytest.fixture(params=VARIATIONAL)
def variational(request):
    return VARIATIONAL[request.param]


@pytest.fixture(scope="module")
def client():
    """A Dask cluster of two workers."""
    yield from _cluster(2)


@pytest.fixture(scope="module")
def trio():
    yield from _cluster(3)


def _cluster(n_workers):
    from clusters import cluster_of

    with cluster_of(n_workers) as client:
        yield client


@pytest.fixture
def texts():
    fruit = ["apples and pears ripen", "pears, plums and apples", "Plums ripen; apples fall"]
    pets = ["cats chase dogs", "dogs bark at cats", "Mice fear cats and dogs"]
    return (fruit + pets) * 10
