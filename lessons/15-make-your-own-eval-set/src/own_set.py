"""The last step of "On your data": saving the cases that the learner has reviewed."""

from collections.abc import Sequence

from looplab import Case, load_notes, save_cases


def save_reviewed(drafts: Sequence[Case], notes: str, file: str) -> None:
    """Saves the drafts that passed the review, each with the expected answer as the reviewer left it."""
    verdicts = {note.input: note for note in load_notes(notes) if note.passed is not None}
    reviewed = [(draft, verdicts[draft.input]) for draft in drafts if draft.input in verdicts]
    kept = [
        Case(draft.input, note.expected, meta=draft.meta)
        for draft, note in reviewed
        if note.passed and note.expected
    ]
    print(f"You have reviewed {len(reviewed)} of the {len(drafts)} drafts, and kept {len(kept)}.")
    if kept:
        save_cases(kept, file)
        print(f"They are in {file.removeprefix('../../')}.")
