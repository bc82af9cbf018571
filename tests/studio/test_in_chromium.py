"""Each of Studio's flows, as a user clicks through it, with a script planted in a case and in a reply."""

import runpy
import socket
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from clicking import box, expect, press, rows, search, seen
from scripted import calls, says, serving

from looplab import Case, evaluate, load_cases, load_notes, load_run, record_traces, scorers

PLANTED = "<script>window.planted=1</script><img src=x onerror='window.planted=1'> $5 or $6"
CASES = f"""question,expected,expected_tools
How long is the warranty?,2 years,retrieve_data
When do you roast?,Monday,retrieve_data
"Is delivery free? {PLANTED}",50 euros,retrieve_data
Hello!,help,
"""
BOT = '''
from looplab import Model
from looplab.systems import Agent, Retriever

pages = {"warranty": "The warranty is 2 years.", "beans": "We roast every Monday."}
retriever = Retriever({**pages, "delivery": "Delivery is free over 50 euros."}, k=1)


def retrieve_data(query: str) -> str:
    """Searches the help centre."""
    return retriever.search(QUERY)[0].text


bot = Agent("INSTRUCTIONS", [retrieve_data], name="helper", model=Model("ollama:scripted"))
'''


def answer_from_the_tool(handler):
    last = handler.server.bodies[-1]["messages"][-1]
    if last["role"] == "tool":
        return says(f"{last['content']} {PLANTED * ('warranty' in last['content'])}")(handler)
    if last["content"] == "Hello!" and "Always" not in handler.server.bodies[-1]["messages"][0]["content"]:
        return says("How can I help?")(handler)
    return calls("retrieve_data", {"query": last["content"]})(handler)


@pytest.fixture
def bot(write, monkeypatch):
    """Writes a version of the bot. The first one's tool ignores the question."""

    def write_bot(query='"warranty"', instructions="Be brief."):
        path = write("bot.py", BOT.replace("QUERY", query).replace("INSTRUCTIONS", instructions))
        return runpy.run_path(str(path))["bot"]

    write("cases.csv", CASES)
    with serving() as server:
        server.steps = [answer_from_the_tool]
        monkeypatch.setenv("OLLAMA_HOST", server.url.removesuffix("/v1"))
        yield write_bot


def test_it_needs_the_token_and_each_empty_screen_says_what_to_do(page, served, shot):
    with served() as url:
        bare = url.split("?")[0]
        for address in (bare, f"{bare}?token=wrong"):
            refusal = page.request.get(address, max_redirects=0)
            assert refusal.status == 302 and "login" in refusal.headers["location"]
        page.goto(url)
        seen(page, "No runs yet")
        shot("empty")
        for tab, advice in [
            ("Traces", "record_traces()"),
            ("Compare", "Nothing to compare yet"),
            ("Agents", "No agents yet"),
            ("Data sets", "No data sets yet"),
            ("Run eval", "--system bot.py:answer"),
        ]:
            press(page, tab)
            seen(page, advice)
    assert not Path("store").exists()
    with socket.socket() as probe:
        assert probe.connect_ex(("127.0.0.1", urlsplit(url).port)) != 0


def test_it_reads_a_store_that_two_runs_are_writing(page, served):
    script = """
import os, sys, time
from looplab import Case, evaluate
def system(number):
    time.sleep(0 if os.path.exists("finish") else 0.1)
    return number
evaluate(system, [Case(n, n) for n in range(3000)], name=sys.argv[1])
"""
    names = ["left-hand", "right-hand"]
    writers = [subprocess.Popen([sys.executable, "-c", script, name]) for name in names]
    try:
        with served() as url:
            page.goto(url)
            for name in names:
                seen(page, name)
            seen(page, "Still running")
            Path("finish").touch()
            assert [writer.wait(60) for writer in writers] == [0, 0]
            expect(page.locator(".ll-rate")).to_have_text(["100%", "100%"])
    finally:
        Path("finish").touch()


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_reading_runs_traces_and_agents(page, served, shot, bot, theme):
    checks = [scorers.contains, scorers.tool_selection]
    evaluate(bot(), load_cases("cases.csv"), scorers=checks, name="v1")
    evaluate(
        latest := bot("query", "Always search. Be brief."), load_cases("cases.csv"), scorers=checks, name="v2"
    )
    record_traces()
    latest("=When is roast day?")
    record_traces(False)

    with served() as url:
        page.goto(url)
        if theme == "dark":
            page.get_by_text("Reload with the dark theme").click()
            expect(page.locator(".ll-studio")).to_have_css("background-color", "rgb(17, 17, 17)")
        expect(rows(page)).to_have_count(4)
        expect(page.locator(".ll-rate")).to_have_text(["50%", "75%"])
        seen(page, PLANTED)
        shot(f"experiments-{theme}")
        search(page, "ROAST when")
        expect(rows(page)).to_have_count(1)
        search(page, "")
        press(page, "Failures")
        expect(rows(page)).to_have_count(1)
        expect(rows(page)).to_contain_text("Hello!")

        press(page, "Note and tag failures")
        page.get_by_placeholder("failure modes").fill("needless search")
        seen(page, "1 noted")
        shot(f"notes-{theme}")
        assert load_notes("notes.jsonl")[0].tags == ("needless search",)

        press(page, "Compare")
        seen(page, "Verdict: no clear difference")
        shot(f"compare-{theme}")
        press(page, "Improved 2")
        expect(rows(page)).to_have_count(2)
        press(page, "Open")
        expect(page.locator(".ll-sides > div")).to_contain_text(
            ["The warranty is 2 years.", "We roast every Monday."]
        )
        expect(box(page, "what went wrong")).to_be_visible()
        shot(f"sides-{theme}")

        press(page, "Agents")
        seen(page, "Version 2: Changed the instructions; changed the tool retrieve_data")
        seen(page, "retrieve_data(query: string)")
        shot(f"agents-{theme}")

        press(page, "Traces")
        expect(rows(page)).to_have_count(9)
        shot(f"traces-{theme}")
        search(page, "roast day")
        expect(rows(page)).to_contain_text(["Outside evals"])
        press(page, "Open")
        seen(page, "passage 1")
        page.get_by_label("Expected", exact=True).locator("visible=true").fill("Monday")
        press(page, "Add to dataset")
        seen(page, "Added to from-traces.csv")
        shot(f"trace-{theme}")
        press(page, "Add to dataset")
        seen(page, "row 2 already has this input")
        page.get_by_label("Data set").locator("visible=true").select_option("cases.csv")
        press(page, "Add to dataset")
        seen(page, "Added to cases.csv")
        assert Path("cases.csv").read_text() == CASES + '"\'=When is roast day?","Monday","retrieve_data"\n'

        press(page, "Data sets")
        expect(rows(page)).to_have_count(5)
        shot(f"data-sets-{theme}")


def test_running_editing_comparing_and_cancelling(page, served, shot, bot, write):
    bot()
    with served("--system=bot.py:bot") as url:
        page.goto(url)
        press(page, "Run eval")
        expect(page.get_by_label("Spending limit")).to_have_value("1")
        page.get_by_label("tool_selection").check()
        press(page, "Run")
        seen(page, "Finished bot @1")
        assert (load_run(1).passed, list(load_run(1).scorers)) == (2, ["contains", "tool_selection"])

        bot("query")
        press(page, "Run")
        seen(page, "Finished bot @2")
        shot("run")
        press(page, "Compare with the last run")
        seen(page, "bot @1 50% -> bot @2 100%")

        write("bot.py", "def bot(question:\n")
        press(page, "Run eval")
        press(page, "Run")
        seen(page, "bot.py failed to load")

        write(
            "bot.py",
            "import time\ndef bot(question):\n    time.sleep(600 * ('free' in question))\n    return '-'",
        )
        press(page, "Run")
        seen(page, "Running: 2 of 4 done")
        expect(rows(page)).to_have_count(2)
        shot("running")
        press(page, "Cancel")
        seen(page, "2 of 4 results are kept")
        assert load_run(3).stopped == "it was interrupted"


def test_a_large_run_is_paged(page, served):
    evaluate(lambda number: number % 7, [Case(number, 0) for number in range(10_000)])
    with served() as url:
        page.goto(url)
        seen(page, "1 to 15 of 10,000")
        expect(rows(page)).to_have_count(15)
        press(page, "Failures")
        seen(page, "1 to 15 of 8,571")
        press(page, "Next")
        seen(page, "16 to 30 of 8,571")
