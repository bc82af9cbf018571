"""One person's notes on outputs."""

import getpass
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

from looplab.datatypes import Case, to_plain
from looplab.store.notes import Note, load_notes, save_edit, save_note

MOST_TAG_BUTTONS = 12


def blank_note(case: Case, output: Any) -> Note:
    """The note on an output before anyone has read it."""
    reference = to_plain(case.expected)
    return Note(case.id, to_plain(case.input), to_plain(output), expected=reference, reference=reference)


def note_in_a_line(note: Note) -> str:
    verdict = {True: "pass", False: "fail", None: ""}[note.passed]
    return " · ".join(filter(None, [verdict, *note.tags, note.note]))


class Notes:
    """One person's notes, in a file that other people and other browser tabs may be adding to.

    Of other people's notes it shows only the tags, so that each person's verdicts are their own.
    """

    def __init__(self, path: Path, by: str | None = None) -> None:
        self.path, self.by = path, by or _login_name()
        # A note that has no author's name belongs to the reader who gives no name.
        self._own_names = [self.by] if by else ["", self.by]
        self._own: dict[str, Note] = {}
        self._others: list[Note] = []
        self._offered: list[str] = []
        self.case_ids: set[str] = set()  # A quick first check, since a note's key is a hash of its texts.
        self._size_and_time: tuple[int, int] | None = None

    def __len__(self) -> int:
        return len(self._own)

    def refresh(self) -> None:
        """Reads the file, unless it is as it was at the last reading."""
        size_and_time = _size_and_time(self.path)
        if size_and_time != self._size_and_time:
            notes = load_notes(self.path)
            self._own = {note.key: note for name in self._own_names for note in notes if note.by == name}
            self._others = [note for note in notes if note.by not in self._own_names]
            self._size_and_time, self.case_ids = size_and_time, {note.id for note in self._own.values()}

    def on(self, blank: Note) -> Note | None:
        """This person's note on the same output, as of the last refresh()."""
        return self._own.get(blank.key) if blank.id in self.case_ids else None

    def tags_to_offer(self) -> list[str]:
        """The most used tags in the file. A new one comes last, so that no button or key moves."""
        notes = [*self._own.values(), *self._others]
        most_used = Counter(tag for note in notes for tag in note.tags).most_common(MOST_TAG_BUTTONS)
        self._offered = list(dict.fromkeys([*self._offered, *sorted(tag for tag, _ in most_used)]))
        return self._offered

    def update(self, blank: Note, **changes: Any) -> None:
        self.refresh()
        old = self.on(blank) or blank
        if replace(old, **changes) == old:
            return
        note = replace(old, **changes, by=self.by)
        # Every keystroke is saved, so only the first line on an output repeats its text.
        save = save_edit if old.by == self.by else save_note
        save(self.path, note)
        self._own[note.key], self._size_and_time = note, _size_and_time(self.path)
        self.case_ids.add(note.id)


def _size_and_time(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:  # There is no file yet. Any other fault is reported when it is read or written.
        return None
    return status.st_size, status.st_mtime_ns


def _login_name() -> str:
    try:
        return getpass.getuser()
    except (OSError, KeyError, ImportError):  # A container may run as a user who has no name.
        return "unnamed"
