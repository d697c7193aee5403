import pytest

from lectrack.evaluation.datasets import read_image
from lectrack.models.hub import KNOWN_PICTURE


@pytest.fixture(scope="session")
def street():
    return read_image(KNOWN_PICTURE)
