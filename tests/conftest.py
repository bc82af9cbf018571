import os
from pathlib import Path

import pytest
from hypothesis import settings
from notebooks import no_live_model

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")
for name in ("LOOPLAB_DATA", "LOOPLAB_TEST_GGUF"):
    if os.environ.get(name):  # Tests change folder, and a relative path would not follow.
        os.environ[name] = str(Path(os.environ[name]).resolve())


@pytest.fixture(autouse=True)
def own_store_and_no_live_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # Away from any .env.
    for name, value in no_live_model().items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("LOOPLAB_HOME", str(tmp_path / "store"))


@pytest.fixture
def write(tmp_path):
    def write_file(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_file


@pytest.fixture(scope="session")
def public_data():
    folder = os.environ.get("LOOPLAB_DATA")
    if not folder:
        pytest.skip("LOOPLAB_DATA does not name a folder with the public data")
    assert Path(folder).is_dir(), f"LOOPLAB_DATA names {folder}, which is not a folder"
    return Path(folder).resolve()
