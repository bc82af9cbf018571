"""Finds and reads the learner's own logs, for the lesson's last section."""

from pathlib import Path

from reading import why_unreadable

from looplab import Case, LooplabError, load_traces

MY = Path("..", "..", "my")  # From the lesson's folder.
SAMPLE = Path(__file__).resolve().parent.parent / "data/spans.jsonl"


def find_my_logs() -> Path | None:
    """Returns the newest file or folder in my/ that is called traces, with any ending or capitals."""
    found = [path for path in MY.glob("*") if path.name.lower().partition(".")[0] == "traces"]
    return max(found, key=lambda path: path.stat().st_mtime, default=None)


def load_my_logs(file: Path | None) -> list[Case]:
    """Reads this file, or the sample if it is None. Says what it read, and leaves out what it can't read."""
    if file is None:
        print("There is no my/traces.jsonl yet, so this part uses the lesson's log.")
        return list(load_traces(SAMPLE))
    logs = load_traces(file)
    readable = [log for log in logs if not why_unreadable(log)]
    print(f"Read {len(readable)} of the {len(logs)} conversations in my/{file.name}.")
    for note in logs.notes:
        print(note)
    if any(case.log and case.log.error for case in readable):
        print("A conversation that crashed is kept, with its steps up to the crash.")
    unreadable = [log for log in logs if why_unreadable(log)]
    if not readable:
        raise LooplabError(f"No conversation can be read. For the first: {why_unreadable(unreadable[0])}")
    if unreadable:
        print(f"The others are left out. For the first of them: {why_unreadable(unreadable[0])}")
    return readable
