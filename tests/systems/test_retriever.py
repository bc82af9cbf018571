import os
import runpy
import shutil
import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy
import pytest
from matplotlib import rc_context
from matplotlib.figure import Figure
from scripted import fails, sends, serving
from support import ROOT, looplab

from looplab import Case, LooplabError, Model, embed, evaluate, load_cases, scorers
from looplab.datatypes import RunStopped
from looplab.systems import Retriever, index

pytest.importorskip("fastembed")

HELP = ROOT / "data/help-centre"
QUESTIONS = [case.input for case in load_cases(ROOT / "lessons/06-rag-from-scratch/data/questions.csv")]


@pytest.fixture(autouse=True)
def own_indexes(tmp_path, monkeypatch):
    """Indexes go to a scratch folder. The embedding model stays where it was downloaded."""
    monkeypatch.setattr(index, "cache_folder", lambda: tmp_path / "cache")


@pytest.fixture
def builds(monkeypatch):
    calls, build = [], index._build
    monkeypatch.setattr(index, "_build", lambda *given: (calls.append(1), build(*given)))
    return calls


def pdf(path, text):
    figure = Figure()
    figure.text(0.1, 0.5, text)
    with rc_context({"pdf.fonttype": 42}):
        figure.savefig(path)
    return path


@pytest.mark.parametrize(
    ("query", "source"),
    [
        ("replacement filter for kw200?", "kw-200.md"),
        ("E14", "error-codes.md"),
        ("forgot my login", "signing-in.md"),
    ],
)
def test_it_finds_by_code_and_by_meaning(query, source):
    found = Retriever(HELP).search(query)
    assert (len(found), found[0].source) == (4, source)
    assert [passage.score for passage in found] == sorted((passage.score for passage in found), reverse=True)


def test_chunks_keep_to_their_size_overlap_and_lose_nothing():
    sentences = [f"Fact number {number} is here." for number in range(300)]
    chunks = [passage.text for passage in Retriever({"a": " ".join(sentences)}).search("fact", k=1000)]
    assert 900 < max(map(len, chunks)) <= 1000
    assert {sum(sentence in chunk for chunk in chunks) for sentence in sentences} == {1, 2}


def test_chunks_lists_what_a_search_can_find_and_embeds_nothing(monkeypatch):
    retriever = Retriever({"b": "Otters hold hands.\n\nThey float.", "a": "Bees dance."}, chunk_size=20)
    with monkeypatch.context() as patched:
        patched.setattr(index, "_embed_chunks", lambda *_: pytest.fail("It embedded the chunks."))
        listed = [(passage.source, passage.text) for passage in retriever.chunks()]
    assert listed == [("a", "Bees dance."), ("b", "Otters hold hands."), ("b", "They float.")]
    found = retriever.search("insects", k=9)
    assert sorted((passage.source, passage.text) for passage in found) == listed
    assert found[0].text == "Bees dance." and found[0].score > 0  # So the search is still by meaning.


def test_a_folder_of_text_markdown_and_pdf(write, tmp_path):
    write("docs/a.TXT", "Le café coûte 3 €.".encode("cp1252"))
    write("docs/deep/b.md", "# Otters\r\n\r\nThey hold hands.".encode("utf-16"))
    write("docs/.git/c.txt", "hidden")
    write("docs/d.docx", "PK")
    pdf(tmp_path / "docs/c.pdf", "The volcano erupted in 1883.")
    with pytest.warns(match="Left out 1 .*d.docx"), pytest.warns(match=r"Western European text: a\.TXT\. "):
        found = {passage.source: passage.text for passage in Retriever("docs").search("anything", k=9)}
    assert found == {
        "a.TXT": "Le café coûte 3 €.",
        "deep/b.md": "# Otters\n\nThey hold hands.",
        "c.pdf": "The volcano erupted in 1883.",
    }


@pytest.mark.parametrize(
    ("encoding", "text", "told"),
    [
        ("cp1251", "Гарантия два года", pytest.warns),
        (
            "Shift_JIS",
            "保証期間は二年です",
            partial(pytest.raises, RunStopped),
        ),  # Windows-1252 lacks some bytes.
    ],
)
def test_documents_that_are_not_utf8_are_named_until_their_encoding_is_given(write, encoding, text, told):
    for name, saved_as in {"a.txt": encoding, "b.md": "utf-8", "c.md": encoding}.items():
        write(f"docs/{name}", text.encode(saved_as))
    for _ in ("built", "opened again"):
        with told(match=r": a\.txt, c\.md\. .*encoding="):
            Retriever("docs", keyword_share=1).search(text)
    with warnings.catch_warnings(action="error", category=UserWarning):
        found = Retriever("docs", keyword_share=1, encoding=encoding).search(text)
    assert [passage.text for passage in found] == [text] * 3


@pytest.mark.parametrize(
    ("encoding", "tried"), [(None, "UTF-8"), ("cp1252", "UTF-8 or cp1252"), ("cp1251", "UTF-8 or cp1251")]
)
def test_a_stray_byte_in_a_utf8_document_is_refused_and_garbles_nothing(write, encoding, tried):
    file = write("a.txt", "Le café coûte très peu. ".encode() + "C\u2019est vrai.".encode("cp1252"))
    with pytest.raises(RunStopped, match=rf"Not {tried}: a\.txt"):
        Retriever(file, keyword_share=1, encoding=encoding).search("café")


def test_a_document_that_is_not_in_the_given_encoding_is_refused_by_name(write):
    with pytest.raises(RunStopped, match=r"Not UTF-8 or shift_jis: a\.txt"):
        Retriever(write("a.txt", "café ÿ".encode("cp1252")), encoding="shift_jis").search("a")


def test_a_refused_batch_stops_the_run_and_no_finished_batch_is_paid_for_again():
    def embeds(handler):
        rows = [{"index": n, "embedding": [1, len(text)]} for n, text in enumerate(handler.body["input"])]
        sends({"data": rows, "usage": {"prompt_tokens": 10}})(handler)

    documents = {f"{number}": f"Fact {number}" for number in range(250)}
    cases = [Case(f"fact {number}", f"Fact {number}") for number in range(3)]
    with serving() as server:
        embedder = Model("openai:scripted", base_url=server.url, price=(1, 1))
        server.steps = [embeds, fails(400, "flagged"), embeds]
        with pytest.raises(RunStopped, match=r"Could not embed the documents.*flagged"):
            evaluate(Retriever(documents, embedder=embedder), cases, scorers=[scorers.recall])
        assert len(server.bodies) == 2
        mended = Retriever(documents | {"150": "Mended fact"}, embedder=embedder)
        assert evaluate(mended, cases, scorers=[scorers.recall]).passed == 3
    assert [len(body["input"]) for body in server.bodies] == [100, 100, 100, 50, 1, 1, 1]


def test_with_no_embedding_model_a_run_stops_unless_it_searches_by_keywords_alone(write, tmp_path):
    write("cases.csv", "input,expected\ntea,Green tea\n")
    write(
        "bot.py",
        "import sys\nsys.modules['fastembed'] = None\nfrom looplab import embed\n"
        "from looplab.systems import Retriever\npages = {'a': 'Green tea', 'b': 'Coffee'}\n"
        "hybrid, keywords = Retriever(pages, k=1), Retriever(pages, k=1, keyword_share=1)\n"
        "def own(text):\n    return embed([text])\n",
    )
    hybrid, own, keywords = (
        looplab("run", f"bot.py:{name}", "cases.csv", "--scorer=recall", LOOPLAB_CACHE=str(tmp_path / name))
        for name in ("hybrid", "own", "keywords")
    )
    assert [(done.returncode, "pass rate" in done.stdout) for done in (hybrid, own)] == [(2, False)] * 2
    assert "pass rate 100%" in keywords.stdout
    assert [folder.name for folder in (tmp_path / "keywords").iterdir()] == ["indexes"]


def test_the_index_is_built_once_and_again_after_any_change(write, builds, tmp_path):
    file = write("docs/a.md", "Returns take 14 days.")
    retriever = Retriever("docs")
    assert not builds
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(retriever.search, ["returns"] * 8))
    Retriever("docs").search("returns")
    assert len(builds) == 1

    before = file.stat()
    file.write_text("Returns take 30 days.")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert Retriever("docs").search("returns")[0].text == "Returns take 30 days."
    write("docs/b.md", "Beans")
    file.unlink()
    assert [passage.source for passage in Retriever("docs").search("returns")] == ["b.md"]
    assert len(list(tmp_path.glob("cache/indexes/*/*"))) == 1


def test_the_order_is_the_same_on_another_machine(tmp_path, monkeypatch):
    """Another folder, other line ends, and embeddings that differ in their last digits."""

    def orders(folder):
        by_hand = runpy.run_path(str(ROOT / "lessons/06-rag-from-scratch/src/retrieval.py"))
        lessons = by_hand["make_search"](by_hand["recursive_chunks"](), by_hand["hybrid"], k=2)
        searches = [lessons, Retriever(folder, k=2), Retriever(folder, chunk_size=250, k=2)]
        return [[str(passage) for passage in search(query)] for search in searches for query in QUESTIONS]

    here = orders(HELP)
    for file in shutil.copytree(HELP, tmp_path / "copy").iterdir():
        file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    noise = numpy.random.default_rng(0)
    for name in ("looplab.embed", "looplab.models.model.embed"):
        monkeypatch.setattr(name, lambda texts: (rows := embed(texts)) + noise.normal(0, 1e-6, rows.shape))
    assert orders(tmp_path / "copy") == here


def test_ties_go_in_the_order_of_the_names():
    assert [p.source for p in Retriever(dict.fromkeys("cab", "Same text.")).search("text")] == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("query", "right", "wrong"),
    [
        ("保修期是多久", "咖啡机的保修期为两年。", "我们每周一烘焙咖啡豆。"),
        ("保証期間は", "保証期間は二年です。", "毎週月曜日に焙煎します。"),
        ("รับประกันกี่ปี", "เครื่องรับประกันสองปี", "เราคั่วเมล็ดทุกวันจันทร์"),
        ("वारंटी कितनी है", "वारंटी दो साल", "वीर टोरंटो कीतन"),
        ("ГАРАНТИЯ", "Гарантия два года", "Обжарка по понедельникам"),
    ],
)
def test_other_scripts(query, right, wrong):
    best, other = Retriever({"a": wrong, "b": right}).search(query)
    assert best.text == right
    assert other.score < 0.1


def test_odd_queries():
    retriever = Retriever(HELP, k=2)
    assert retriever.search("  ") == []
    for query in ("?!", "zzzqqq", "\ud800", [{"role": "user", "content": "refund"}], 210):
        assert len(retriever(query)) == 2


def test_chroma_gives_the_same_results_with_telemetry_off(monkeypatch):
    chromadb = pytest.importorskip("chromadb")
    clients, make = [], chromadb.PersistentClient
    monkeypatch.setattr(
        chromadb, "PersistentClient", lambda *given: clients.append(make(*given)) or clients[-1]
    )
    usual = Retriever(HELP, chunk_size=120)
    for _ in ("built", "opened again"):
        chroma = Retriever(HELP, chunk_size=120, store="chroma")
        for query in QUESTIONS[:15]:
            assert [p.text for p in chroma.search(query)] == [p.text for p in usual.search(query)]
    assert clients[0].get_collection("chunks").count() == len(usual.search("a", k=999)) > 100
    assert clients[0].get_settings().anonymized_telemetry is False


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", " \n", "no words"),
        ("a.txt", b"\0\1\2\3abc", "not text"),
        ("a.docx", "PK", "Save it as"),
        ("a.pdf", "%PDF-1.4 cut short", "damaged"),
    ],
)
def test_a_file_that_cannot_be_searched_stops_the_run_with_the_cause(write, name, content, message):
    with pytest.raises(LooplabError, match=message):
        evaluate(Retriever(write(name, content)), [Case("a", "b")], scorers=[scorers.recall])


def test_other_mistakes_are_explained(tmp_path):
    (tmp_path / "empty").mkdir()
    for source, message in [
        ("absent", "Can't read absent"),
        ("empty", "holds no"),
        (pdf("scan.pdf", ""), "OCR"),
    ]:
        with pytest.raises(LooplabError, match=message):
            Retriever(source).search("a")
    for option in (
        {"overlap": 1000},
        {"k": 0},
        {"chunk_size": "big"},
        {"store": "x"},
        {"keyword_share": 2},
        {"encoding": "nope"},
    ):
        with pytest.raises(LooplabError, match=next(iter(option))):
            Retriever(HELP, **option)
    Retriever(HELP).search("a")
    next(tmp_path.glob("cache/indexes/*/*/chunks.json")).write_text("{")
    with pytest.raises(LooplabError, match="Delete it"):
        Retriever(HELP).search("a")


def test_a_search_is_scored_and_traced():
    cases = [
        Case("how long is the warranty", "warranty.md"),
        Case("E14", "the pump is blocked|no such phrase"),
    ]
    run = evaluate(Retriever(HELP), cases, scorers=[scorers.recall(k=2), scorers.reciprocal_rank])
    assert [result.scores["recall"].value for result in run.results] == [1, 0.5]
    [search] = run.results[1].trace
    assert (search.details["arguments"]["query"], search.details["result"][0]["source"]) == (
        "E14",
        "error-codes.md",
    )


@pytest.mark.parametrize(
    ("passages", "expected", "k", "recall", "reciprocal_rank"),
    [
        (["no", "within 30\n DAYS."], "30 days", None, 1, 0.5),
        (["no", "within 30 days"], "30 days", 1, 0, 0),
        (["17", "70", "7"], "7", None, 1, 1 / 3),
        (["保修期为两年"], ["两年", "三年"], None, 0.5, 1),
        ([], "a", None, 0, 0),
    ],
)
def test_recall_and_reciprocal_rank(passages, expected, k, recall, reciprocal_rank):
    assert scorers.recall(k=k).grade(passages, expected).value == recall
    assert scorers.reciprocal_rank(k=k).grade(passages, expected).value == reciprocal_rank


def test_a_passage_that_mentions_a_file_is_not_from_it():
    assert not scorers.recall.grade([{"text": "See refunds.md.", "source": "index.md"}], "refunds.md")


def test_an_embedder_may_be_named_and_a_list_of_files_is_refused():
    assert Retriever({"a": "tea"}, embedder="local").search("tea")[0].source == "a"
    with pytest.raises(LooplabError, match="one file, one folder"):
        Retriever(["a.md", "b.md"])
