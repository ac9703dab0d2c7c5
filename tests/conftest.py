import pytest
from hypothesis import settings

from lda_fast import Gibbs

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(params=[Gibbs("dense"), Gibbs("sparse")], ids=["dense", "sparse"])
def method(request):
    """Every engine. The contract tests run once for each."""
    return request.param


@pytest.fixture
def texts():
    fruit = ["apples and pears ripen", "pears, plums and apples", "Plums ripen; apples fall"]
    pets = ["cats chase dogs", "dogs bark at cats", "Mice fear cats and dogs"]
    return (fruit + pets) * 10
