import threading

import pytest
from scripted import Scripted

from looplab import Model, set_api_key


@pytest.fixture
def server():
    with Scripted() as scripted:
        threading.Thread(target=scripted.serve_forever, args=[0.01], daemon=True).start()
        yield scripted
        scripted.closing.set()
        scripted.shutdown()


@pytest.fixture
def model(server):
    """Each scripted reply costs it one cent."""
    return Model("openai:scripted", base_url=server.url, price=(5, 50))


@pytest.fixture(autouse=True)
def forget_keys():
    yield
    for provider in ("openai", "gemini"):
        set_api_key(provider, None)
