"""Faults that show only with real keys and clicks, a reload, or a server that goes."""

import os
import re
from pathlib import Path

from clicking import box, expect, press, rows, search, seen, wait_until

from looplab import Case, evaluate, load_notes, load_run, traced

SLOW_BOT = """
import os, pathlib, time
def bot(question):
    pathlib.Path("pid").write_text(str(os.getpid()))
    time.sleep(600 * (question == "slow"))
    return question
"""
STUBBORN_BOT = """
import looplab, pathlib, subprocess, sys, time
model = looplab.Model("openai:scripted", base_url="URL", price=(0.01, 0.01))
def bot(question):
    if question != "slow":
        return question
    child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"], start_new_session=True)
    pathlib.Path("pid").write_text(str(child.pid))
    while True:
        try:
            model.ask(question)
            time.sleep(0.2)
        except:
            pathlib.Path("caught").touch()
            time.sleep(0.1)
"""


def has_ended(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return True
    status = Path(f"/proc/{pid}/stat")  # In a container, nothing may come to collect an orphan.
    return status.exists() and ") Z" in status.read_text()


def test_a_case_is_noted_where_it_is_read_and_found_again(page, served, shot):
    evaluate(lambda text: "مرحبا، order 5!", [Case(f"ticket {n}", "tech") for n in range(40)], name="v1")
    with served() as url:
        page.set_viewport_size({"width": 1280, "height": 700})
        page.goto(url)
        press(page, "Next")
        seen(page, "16 to 30 of 40")
        press(page, "Open", 12)
        seen(page, "28 of 40")
        box(page, "failure modes").press_sequentially("wrong language")
        press(page, "Next case")
        seen(page, "29 of 40")
        box(page, "what went wrong").press_sequentially("greets in Arabic")
        press(page, "wrong language")
        expect(box(page, "failure modes")).to_have_value("wrong language")
        shot("noting")

        press(page, "← Back")
        noted = rows(page).filter(has_text="greets in Arabic")
        expect(noted).to_be_in_viewport()
        shot("noted")
        press(page, "Agents")
        press(page, "Experiments")
        seen(page, "16 to 30 of 40")
        press(page, "Noted")
        expect(rows(page)).to_have_count(2)
        press(page, "Traces")
        expect(rows(page)).to_have_count(15)
        search(page, "arabic")
        expect(rows(page)).to_have_count(1)
        press(page, "Open")
        expect(box(page, "what went wrong")).to_have_value("greets in Arabic")
        box(page, "what went wrong").press("End")
        box(page, "what went wrong").press_sequentially(", again")  # And the box is never left.
        wait_until(page, lambda: load_notes("notes.jsonl")[-1].note.endswith("again"))
    seen(page, "This page has lost its connection to Studio")
    shot("lost")
    assert [(note.input, note.tags, note.note) for note in load_notes("notes.jsonl")] == [
        ("ticket 27", ("wrong language",), ""),
        ("ticket 28", ("wrong language",), "greets in Arabic, again"),
    ]


def test_a_run_stays_in_sight_and_ends_with_its_page(page, served, shot, write):
    write("bot.py", SLOW_BOT)
    write("fragen.csv", "Frage,Antwort\nquick,quick\nslow,slow\n")
    with served("--system=bot.py:bot") as url:
        page.goto(url)
        press(page, "Run eval")
        press(page, "Run")
        seen(page, "Name it with the box “Input column”")
        for column, header in {"Input column": "Frage", "Expected column": "Antwort"}.items():
            page.get_by_label(column).locator("visible=true").press_sequentially(header)
        press(page, "Run")
        seen(page, "Running: 1 of 2 done")
        press(page, "Traces")
        seen(page, "Cancel")
        shot("in-sight")

        pid, asked = int(Path("pid").read_text()), []
        kernel = re.search(r'"kernelId": "(.*?)"', page.content())[1]
        page.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.accept()))
        page.reload()
        wait_until(page, lambda: has_ended(pid))
        assert asked == ["beforeunload"] and load_run(1).stopped == "it was interrupted"
        wait_until(page, lambda: page.request.get(f"{url.split('?')[0]}api/kernels/{kernel}").status == 404)
        press(page, "Experiments")
        seen(page, "Stopped, since it was interrupted: 1 of 2 done")
        expect(page.locator("#lost")).to_be_hidden()


def test_a_second_tab_sees_a_run_and_stops_a_system_that_catches_everything(
    page, served, shot, write, server
):
    write("bot.py", STUBBORN_BOT.replace("URL", server.url))
    write("cases.csv", "input,expected\na,a\nb,b\nslow,slow\nc,c\n")
    with served("--system=bot.py:bot") as url:
        second = page.context.new_page()
        for tab in (page, second):
            tab.goto(f"{url}#run-eval")
        seen(second, "Spending limit")
        press(page, "Run")
        seen(second, "Running: 2 of 4 done")
        expect(second.get_by_role("button", name="Run", exact=True)).to_be_disabled()
        press(page, "Experiments")
        for text in (
            "Still running: 2 of 4 done",
            "for the 2 cases that ran",
            "mean of 2",
            "running at 2 of 4",
        ):
            seen(page, text)
        expect(page.locator(".ll-rate")).to_have_text("100%")
        shot("live")

        wait_until(page, lambda: server.bodies)
        press(second, "Agents")
        press(second, "Cancel")
        wait_until(page, Path("caught").exists)
        calls = len(server.bodies)
        seen(page, "Cancelled bot @1: 2 of 4 results are kept")
        seen(page, "Stopped, since it was interrupted")
        seen(second, "Why: it was interrupted")
        assert len(server.bodies) == calls
        wait_until(page, lambda: has_ended(int(Path("pid").read_text())))
        shot("cancelled")


def test_a_long_case_has_an_address_and_its_note_stays_in_sight(page, served):
    find = traced(name="find", kind="tool")(lambda number: {"order": number, "items": ["mug"] * 30})
    cases = [Case(n, "found", id=f"case {n}", meta={"channel": "chat"}) for n in range(3)]
    for name in ("v1", "v2"):
        evaluate(lambda _: len([find(number) for number in range(60)]), cases, name=name)
    with served() as url:
        page.goto(f"{url}#experiments?run=1&case=case+1")
        expect(page.locator(".ll-columns")).to_have_text("idcase 1channelchat")
        assert "token" not in page.url
        page.locator(".ll-call summary").last.click()
        expect(page.locator(".ll-call .ll-block").last).to_contain_text(
            '{\n  "order": 59,', use_inner_text=True
        )
        expect(page.locator(".ll-columns")).not_to_be_in_viewport()
        for part in (box(page, "what went wrong"), page.locator(".ll-beside").get_by_text("✗ fail").first):
            expect(part).to_be_in_viewport(ratio=1)
        press(page, "Next case")
        expect(page).to_have_url(re.compile(r"#experiments\?run=1&case=case\+2$"))
        expect(page.locator(".ll-columns")).to_be_in_viewport()
        press(page, "← Back")
        expect(page).to_have_url(re.compile(r"#experiments\?run=1$"))
        for move, shown in [(page.go_back, "3 of 3"), (page.go_back, "2 of 3"), (page.go_forward, "3 of 3")]:
            move()
            expect(page.locator(".ll-beside").get_by_text(shown, exact=True)).to_be_visible()
