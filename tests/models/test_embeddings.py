"""On the real MiniLM, which the first run downloads."""

import numpy as np
import pytest

from looplab import Case, LooplabError, embed, evaluate
from looplab.datatypes import RunStopped
from looplab.models import embeddings

pytest.importorskip("fastembed")


def test_like_meanings_lie_close_and_the_order_is_kept():
    parcel, box, password, again = embed(
        ["Where is my parcel?", "The box never came", "Lost password", "Where is my parcel?"]
    )
    assert parcel @ box > parcel @ password
    assert (parcel == again).all()
    assert np.linalg.norm(parcel) == pytest.approx(1)


def test_vectors_come_from_disk_the_second_time(tmp_path, monkeypatch):
    embeddings.encoder()
    monkeypatch.setenv("LOOPLAB_CACHE", str(tmp_path))
    texts = ["one", "", "broken \ud83d", "long " * 5000]
    first = embed(texts)
    monkeypatch.setattr(embeddings, "encoder", None)
    assert (embed(texts[::-1]) == first[::-1]).all()
    assert embed([]).shape == (0, 384)


def test_an_unreadable_cache_stops_the_run(write, tmp_path, monkeypatch):
    write("cache/vectors.sqlite", "not a database, though long enough to be taken for one" * 9)
    monkeypatch.setenv("LOOPLAB_CACHE", str(tmp_path / "cache"))
    with pytest.raises(RunStopped, match="Delete it"):
        evaluate(lambda text: embed([text]), [Case("a", "b"), Case("c", "d")])


def test_a_model_that_cannot_be_loaded_stops_the_run_at_the_first_case(tmp_path, monkeypatch):
    tries = []

    def unavailable(*_, **__):
        tries.append(1)
        raise ValueError("Could not load model")

    monkeypatch.setenv("LOOPLAB_CACHE", str(tmp_path))
    monkeypatch.setattr(embeddings, "encoder", embeddings.encoder.__wrapped__)
    monkeypatch.setattr("fastembed.TextEmbedding.__init__", unavailable)
    with pytest.raises(RunStopped, match="Could not get the model"):
        evaluate(lambda text: embed([text]), [Case("a", "b"), Case("c", "d")])
    assert len(tries) == 1


def test_one_text_is_not_taken_for_a_list_of_letters():
    with pytest.raises(LooplabError, match="list of texts"):
        embed("hello")


def test_a_recorded_vector_needs_no_model_and_is_the_models_own(monkeypatch):
    text = "Can I get a narrower slot than 7am to 9pm? I do have a job."  # From lesson 02.
    [live] = embeddings.encoder().embed([text])
    monkeypatch.setattr(embeddings, "embed_once", None)
    assert embed([text])[0] == pytest.approx(live, abs=1e-5)
