import pytest

from support.shops import reset_shop, served_shop


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with served_shop(tmp_path_factory.mktemp("shop") / "repo") as both:
        yield both


@pytest.fixture
def shop(served):
    yield served[0]
    reset_shop(served[0])


@pytest.fixture
def asked(served):
    """The client of `shop`."""
    return served[1]
