"""A store that is full, read-only, damaged or shared."""

import os
import random
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from support import looplab, numbered, python, run_passing

from looplab import LooplabError, evaluate, load_run, store
from looplab.store import database, store_path

POSIX = pytest.mark.skipif(os.name == "nt", reason="this needs POSIX limits or permissions")


@POSIX
@pytest.mark.slow
def test_a_disk_that_fills_during_a_run_keeps_the_rest_and_the_run_resumes(write):
    finished = run_passing([0], 2, "finished")
    write("bot.py", "import time\ndef f(n):\n    time.sleep(0.01)\n    return n + ' ' * 4000")
    write("cases.csv", "input,expected\n" + "".join(f"{n},{n}\n" for n in range(200)))
    command = ["run", "bot.py:f", "cases.csv"]
    capped = "import resource, runpy\nresource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000))\n"
    done = python("-B", "-c", capped + "runpy.run_module('looplab', run_name='__main__')", *command)
    assert (done.returncode, "disk has room" in done.stderr, "Traceback" in done.stderr) == (2, True, False)
    assert load_run("finished").results == finished.results
    assert not load_run("f").complete
    assert looplab(*command, "--resume").returncode == 0
    assert load_run("f").passed == 200


def test_sqlites_own_word_for_a_full_disk_is_explained():
    run_passing([0], 2)
    with (
        pytest.raises(LooplabError, match=r"disk is full\. Free"),
        database.transaction(store_path(), write=True) as connection,
    ):
        connection.execute("PRAGMA max_page_count = 1")
        connection.execute("INSERT INTO traces VALUES (1, '', zeroblob(100000))")
    assert load_run("run").passed == 1


@POSIX
def test_a_read_only_store_can_be_read_and_refuses_a_run_before_it_starts():
    script = """
import os, sys
from looplab import *
evaluate(str, [Case("a", "a")], name="kept")
before = open("runs.sqlite", "rb").read()
os.chmod("runs.sqlite", 0o444), os.chmod(".", 0o555)
if os.geteuid() == 0:  # Permissions don't bind root.
    os.seteuid(65534)
try:
    evaluate(print, [Case("called", "a")])
except LooplabError as problem:
    print("writable" in str(problem), load_run("kept").passed, open("runs.sqlite", "rb").read() == before)
"""
    with tempfile.TemporaryDirectory() as folder:
        done = python("-c", script, cwd=folder, LOOPLAB_HOME=folder)
        Path(folder).chmod(0o700)
    assert done.stdout == "True 1 True\n", done.stderr


@pytest.mark.parametrize(
    "damage",
    [
        "DROP TABLE results",
        "UPDATE results SET body = '{\"out'",
        "UPDATE results SET position = position + 9",
        "UPDATE runs SET settings = '[]'",
        "DELETE FROM case_sets",
    ],
)
def test_damage_that_sqlite_does_not_see_is_named(damage):
    run_passing([0], 2)
    with closing(sqlite3.connect(store_path())) as connection, connection:
        connection.execute(damage)
    with pytest.raises(LooplabError, match="damaged"):
        load_run("run")


def test_whatever_bytes_are_damaged_reading_raises_nothing_else_and_writes_nothing():
    run_passing(range(20), 40)
    path, chance, refused = store_path(), random.Random(0), 0
    whole = path.read_bytes()
    used = [place for place, byte in enumerate(whole) if byte]
    for _ in range(200):
        damaged = bytearray(whole)
        for place in chance.sample(used, 3):
            damaged[place] = chance.randrange(256)
        path.write_bytes(damaged)
        try:
            store.list_runs(path), load_run("@1").report()
        except LooplabError:
            refused += 1
        assert path.read_bytes() == damaged
    assert refused > 100


def test_two_processes_make_and_fill_one_store_while_a_third_reads():
    script = """
import sys, time
from looplab import *
evaluate(lambda n: time.sleep(0.002) or n, [Case(n, n) for n in range(600)], name=sys.argv[1])
"""
    writers = [subprocess.Popen([sys.executable, "-c", script, name]) for name in "ab"]
    while any(writer.poll() is None for writer in writers):
        for entry in store.list_runs(store_path()):
            assert load_run(entry.number).passed >= entry.done
    assert [writer.returncode for writer in writers] == [0, 0]
    assert [load_run(name).passed for name in "ab"] == [600, 600]


def test_the_journal_of_a_deleted_store_is_not_taken_for_a_new_runs(write):
    write("store/replies-1.journal", '[1, "\\"x\\"", "key", 5.0, "{}"]')
    evaluate(str, numbered(1), name="new")
    assert evaluate(str, numbered(1), name="new", resume=True).cost_usd == 0
