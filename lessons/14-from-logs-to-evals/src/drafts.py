"""Turns flagged conversations into draft cases, in a file that lesson 12's gate reads."""

from collections.abc import Sequence
from pathlib import Path

from reading import AGENT, CUSTOMER, steps

from looplab import Case, save_cases

ROLES = {CUSTOMER: "user", AGENT: "assistant"}


def draft(log: Case, note: str) -> Case:
    """Makes a case with no expected value. Its input is what was said, up to the customer's last line."""
    spoken = [step for step in steps(log) if step.who in ROLES]
    chat = [{"role": ROLES[step.who], "content": step.text} for step in spoken]
    while chat and chat[-1]["role"] != "user":
        chat.pop()
    given = chat[0]["content"] if len(chat) == 1 else chat
    return Case(given, id=log.id, meta={"note": note, "critical": ""})


def save_drafts(drafts: Sequence[Case], file: Path) -> None:
    """Writes the drafts to a file. It never replaces one, since you may have filled in its answers."""
    shown = f"{file.parent.name}/{file.name}"
    with_input = [case for case in drafts if case.input]
    if len(with_input) < len(drafts):
        print(f"Left out {len(drafts) - len(with_input)} in which the customer said nothing.")
    if not with_input:
        print("There are no drafts to save.")
    elif file.exists():
        print(f"{shown} already exists, and was not changed. To save new drafts, rename it or delete it.")
    else:
        save_cases(with_input, file)
        print(f"Saved the drafts as {shown}.")
