import pytest
from scripted import serving

from looplab import Model, set_api_key


@pytest.fixture
def server():
    with serving() as scripted:
        yield scripted


@pytest.fixture
def model(server):
    """Each scripted reply costs it one cent."""
    return Model("openai:scripted", base_url=server.url, price=(5, 50))


@pytest.fixture(autouse=True)
def forget_keys():
    yield
    for provider in ("openai", "gemini"):
        set_api_key(provider, None)
