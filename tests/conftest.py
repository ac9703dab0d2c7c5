import matplotlib
import pytest
from hypothesis import settings

from lda_fast import CVB0, SCVB0, SDM, SVB, VB, Gibbs, PartialGibbs, PolyaUrn

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")
matplotlib.use("agg")

SAMPLERS = {
    "dense": Gibbs("dense"),
    "sparse": Gibbs("sparse"),
    "partial dense": PartialGibbs("dense"),
    "partial sparse": PartialGibbs("sparse"),
    "urn dense": PolyaUrn(kernel="dense"),
    "urn sparse": PolyaUrn(kernel="sparse"),
}
VARIATIONAL = {method.name: method for method in (CVB0(), SDM(), SCVB0(), VB(), SVB())}


@pytest.fixture(params=[*SAMPLERS, *VARIATIONAL])
def method(request):
    """Every engine. The contract tests run once for each."""
    return (SAMPLERS | VARIATIONAL)[request.param]


@pytest.fixture(params=SAMPLERS)
def sampler(request):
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
