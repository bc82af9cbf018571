import json
from collections import Counter

import pytest
from scripted import says

from looplab import Case, LooplabError, Model, Prompt, optimise

TRAIN, VALIDATION, TEST = (
    [Case(f"{split} {team} {n}", team) for team in "abcd" for n in range(2)] for split in ("tr", "va", "te")
)
SPLITS = {"train": TRAIN, "validation": VALIDATION, "test": TEST, "save": False}


def knows_what_it_was_shown(prompt, text):
    team = text.split()[1]
    return team if team in dict(prompt.examples).values() or prompt.instructions == "wise" else "?"


def test_it_learns_from_train_alone_and_sees_the_test_once_at_the_end():
    seen = []

    def system(prompt, text):
        seen.append((prompt, text[:2]))
        return knows_what_it_was_shown(prompt, text)

    search = optimise(system, "start", **SPLITS)
    assert (search.stopped, search.test.difference, search.calls) == ("no failures left", 1, len(seen))
    assert {text[:2] for prompt, _ in seen for text, _ in prompt.examples} == {"tr"}
    assert Counter(seen[-16:]) == {(Prompt("start"), "te"): 8, (search.best, "te"): 8}
    assert "te" not in {split for _, split in seen[:-16]}
    assert optimise(system, "start", **SPLITS).best == search.best


def test_a_prompt_that_only_memorises_is_logged_and_not_kept(tmp_path):
    search = optimise(
        lambda prompt, text: dict(prompt.examples).get(text), "start", max_candidates=4, **SPLITS
    )
    assert (search.best, search.test, search.stopped) == (Prompt("start"), None, "candidate limit")
    assert list(search.to_frame().outcome) == ["kept", *["no better"] * 4]
    search.to_csv("log.csv")
    assert len((tmp_path / "log.csv").read_text().splitlines()) == 6


def test_a_model_rewrites_the_instructions_and_a_bad_reply_is_only_logged(server):
    server.steps = [says("not json"), says("[]"), says(json.dumps({"instructions": " wise "}))]
    rewriter = Model("openai:x", base_url=server.url)
    search = optimise(knows_what_it_was_shown, "start", rewriter=rewriter, max_examples=0, **SPLITS)
    assert [one.outcome[:11] for one in search.candidates] == ["kept", "no proposal", "no proposal", "kept"]
    assert (search.best, search.calls) == (Prompt("wise"), 3 + 6 * 8)
    assert (
        "tr " in (sent := json.dumps(server.bodies))
        and "va " not in sent
        and "te " not in sent.replace("Write ", "")
    )


@pytest.mark.parametrize("budget", [32, 50, 90])
def test_the_budget_holds_when_a_candidate_is_dearer_than_planned(server, budget):
    model = Model("openai:x", base_url=server.url)

    def system(prompt, text):
        for _ in range(1 + 3 * len(prompt.examples)):
            model.ask(text)
        return knows_what_it_was_shown(prompt, text)

    search = optimise(system, "start", max_calls=budget, concurrency=2, **SPLITS)
    assert len(server.bodies) == search.calls <= budget and search.stopped == "call budget"


def test_a_fault_raises_unless_that_would_lose_a_gain():
    with pytest.raises(LooplabError, match="every case had an error: TypeError"):
        optimise(lambda prompt, text: prompt + text, "start", **SPLITS)
    better, broken = (lambda *_: Prompt("start", [("x", "a")])), (lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        optimise(knows_what_it_was_shown, "start", proposers=[broken], **SPLITS)
    with pytest.warns(UserWarning, match="ZeroDivisionError"):
        assert (
            optimise(knows_what_it_was_shown, "start", proposers=[better, broken], **SPLITS).best == better()
        )


def test_ctrl_c_returns_the_log_and_leaves_the_test_unseen():
    def stop(*_):
        raise KeyboardInterrupt

    def better(*_):
        return Prompt("start", [("x", "a")])

    search = optimise(knows_what_it_was_shown, "start", proposers=[better, stop], **SPLITS)
    assert (search.stopped, search.best, search.test) == ("interrupted", better(), None)


@pytest.mark.parametrize(
    "options, message",
    [
        ({"test": [*TEST, Case("tr a 0", "a", id="other")]}, "train and test share 1"),
        ({"max_calls": 31}, "needs 32"),
        ({"max_examples": 0}, "nothing to change"),
        ({"proposers": [lambda *_: "text"]}, "must return a Prompt"),
    ],
)
def test_a_search_that_could_not_work_is_refused(options, message):
    with pytest.raises(LooplabError, match=message):
        optimise(knows_what_it_was_shown, "start", **SPLITS | options)


@pytest.mark.parametrize(("cap", "rounds", "stopped"), [(0.3, 0, "cost budget"), (0.5, 1, "cost budget")])
def test_a_cap_on_cost_keeps_enough_for_the_test(model, server, cap, rounds, stopped):
    def system(prompt, text):
        model.ask(text)
        return knows_what_it_was_shown(prompt, text)

    search = optimise(system, "start", max_cost_usd=cap, **SPLITS)
    assert (len(search.candidates) - 1, search.stopped, bool(search.test)) == (rounds, stopped, bool(rounds))
    assert search.cost_usd == pytest.approx(len(server.bodies) / 100) and search.cost_usd <= cap
    with pytest.raises(LooplabError, match="Raise max_cost_usd"):
        optimise(system, "start", max_cost_usd=0.1, **SPLITS)
