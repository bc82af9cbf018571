"""The user's project as a search sees it: its split cases, its copies, and the files that may change."""

import difflib
import io
import os
import re
import shutil
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from looplab.cases import CaseFile
from looplab.cases.files import SUFFIXES
from looplab.cases.splits import split_cases
from looplab.datatypes import Case, LooplabError, as_text, canonical, tidy
from looplab.gates.baselines import is_critical
from looplab.loops.climbing import Rejected

# A version of the project: the text of each file that may be edited, by its path from the project's folder.
Files = Mapping[str, str]

TEST_SHARE, VALIDATION_SHARE = 0.35, 0.35
FEWEST_IN_A_SPLIT = 5
MOST_PROJECT_BYTES, MOST_EDITED_BYTES = 100_000_000, 1_000_000
NEVER_COPIED = {".git", ".hg", ".svn", ".looplab", "node_modules", "__pycache__", ".ipynb_checkpoints"}
SHORTEST_TELLING_TEXT = 12  # Characters. A shorter input, such as "refund", may be in a file by coincidence.
CASES_IN_A_COPY = 5  # A file that holds this many inputs is a copy of the cases, or a report on them.
MOST_HELD_OUT_CHARACTERS = 30  # An edit may match this much of the held-out inputs by coincidence.


class Project:
    """The files in a folder, and the cases split into "train", "validation" and "test"."""

    def __init__(
        self,
        folder: Path,
        cases: CaseFile,
        edit: Sequence[str],
        store_folder: Path,
        group: str | None,
        seed: int,
    ) -> None:
        self.folder, self._cases_file = folder.resolve(), cases.path.resolve()
        self._files = _project_files(self.folder, store_folder.resolve())
        self.original: Files = {name: _text_of(self.folder / name) for name in map(self._editable, edit)}
        self._finder = InputFinder(cases)
        # Files that give the answers away. They are in no copy, and an edit that opens one is rejected.
        self.withheld = {self._cases_file}
        in_sight: set[str] = set()
        for name in self._files:
            path = (self.folder / name).resolve()
            if path == self._cases_file or _is_secret(name):
                continue
            held = {
                text for text in self._finder.found_in(_text_of(path)) if len(text) >= SHORTEST_TELLING_TEXT
            }
            same_table = path.stem == self._cases_file.stem and path.suffix.lower() in SUFFIXES
            if name not in self.original and (same_table or len(held) >= CASES_IN_A_COPY):
                self.withheld.add(path)
            else:
                in_sight |= held
        self.splits = self._split(cases, in_sight, group, seed)

    def _editable(self, given: str) -> str:
        path = Path(given).expanduser().resolve()
        if path == self._cases_file:
            raise LooplabError("--edit can't name the cases: the agent would be writing its own test.")
        name = path.relative_to(self.folder).as_posix() if path.is_relative_to(self.folder) else ""
        if name not in self._files or _is_secret(name):
            raise LooplabError(f"--edit takes a file of the project in this folder, and {given} is not one.")
        if path.stat().st_size > MOST_EDITED_BYTES:
            raise LooplabError(f"{given} is over {MOST_EDITED_BYTES:,} bytes, which is too large to edit.")
        return name

    def _split(
        self, cases: Sequence[Case], in_sight: set[str], group: str | None, seed: int
    ) -> dict[str, list[Case]]:
        def unit(case: Case) -> str:
            """What must stay in one split: a group, or else the copies of one input."""
            return (tidy(as_text(case.meta.get(group))) if group else "") or self._finder.text_of(case)

        # The agent must see the critical cases. It can already see any case that a project file quotes.
        shown = {unit(case) for case in cases if is_critical(case) or self._finder.text_of(case) in in_sight}
        others = [case for case in cases if unit(case) not in shown]
        dev, test = split_cases(others, test=TEST_SHARE, seed=seed, by=unit)
        train, validation = split_cases(
            dev, test=VALIDATION_SHARE / (1 - TEST_SHARE), seed=f"{seed} dev", by=unit
        )
        train += [case for case in cases if unit(case) in shown]
        splits = {"train": train, "validation": validation, "test": test}
        if min(map(len, splits.values())) < FEWEST_IN_A_SPLIT:
            sizes = ", ".join(f"{len(part)} {name}" for name, part in splits.items())
            raise LooplabError(
                f"The cases split into {sizes}, and each split needs {FEWEST_IN_A_SPLIT} or more. Add cases: "
                "100 or more can show a gain. Critical cases, and cases that your code quotes, go to train."
            )
        return splits

    def copy_to(self, target: Path, version: Files, *, with_secrets: bool) -> None:
        """Writes this version of the project, without the withheld files."""
        for name in self._files:
            source = self.folder / name
            if source.resolve() not in self.withheld and (with_secrets or not _is_secret(name)):
                (target / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(source, target / name)
        for name, text in version.items():
            (target / name).write_bytes(_bytes_of(text))

    def version_in(self, copy: Path) -> Files:
        """The files that may be edited, as the agent left them. Nothing else comes back from its copy."""
        for name in self.original:
            path = copy / name
            if not path.is_file() or path.resolve() != copy.resolve() / name:
                raise Rejected(f"{name} was deleted, or replaced by a link")
            if path.stat().st_size > MOST_EDITED_BYTES:
                raise Rejected(f"{name} is over {MOST_EDITED_BYTES:,} bytes")
        return {name: _text_of(copy / name) for name in self.original}

    def refuse_leaks(self, version: Files) -> None:
        """Raises Rejected if the edit names a withheld file, or holds inputs that the agent was not shown."""
        before, after = "\n".join(self.original.values()), "\n".join(version.values())
        for path in sorted(self.withheld):
            mention = re.compile(rf"(?<![\w.-]){re.escape(path.name)}")
            if len(mention.findall(after)) > len(mention.findall(before)):
                raise Rejected(f"it names {path.name}, which holds the answers")
        # A held-out input may be a part of a training input, which the agent is free to quote.
        shown = "\n".join([before, *(self._finder.text_of(case) for case in self.splits["train"])])
        held_out = self._finder.found_in(after) - self._finder.found_in(shown)
        if sum(map(len, held_out)) > MOST_HELD_OUT_CHARACTERS:
            raise Rejected("it holds the inputs of held-out cases")


class InputFinder:
    """Finds the cases' inputs in a text, whatever their letter case, punctuation and escapes."""

    def __init__(self, cases: Sequence[Case]) -> None:
        parts = {
            canonical(case.input): {" ".join(_words(text)) for text in _texts_in(case.input)}
            for case in cases
        }
        uses = Counter(text for texts in parts.values() for text in texts)
        self._texts: dict[str, str] = {}
        for whole, texts in parts.items():
            # Of a chat or a record, take a part that is its own, and not a prompt that many cases share.
            own = [text for text in texts if uses[text] == 1 or len(texts) == 1]
            self._texts[whole] = max(sorted(own), key=len, default="") or " ".join(_words(whole)) or whole
        self._by_start: defaultdict[tuple[str, ...], list[list[str]]] = defaultdict(list)
        for text in set(self._texts.values()):
            words = text.split()
            self._by_start[tuple(words[:3])].append(words)

    def text_of(self, case: Case) -> str:
        """The words by which this case's input is recognised."""
        return self._texts[canonical(case.input)]

    def found_in(self, text: str) -> set[str]:
        """The `text_of` each input that the text holds."""
        words, found = _words(text), set()
        first_words = {start[0] for start in self._by_start}
        for at in (at for at, word in enumerate(words) if word in first_words):
            for start in (tuple(words[at : at + size]) for size in (1, 2, 3)):
                for wanted in self._by_start.get(start, ()):
                    if words[at : at + len(wanted)] == wanted:
                        found.add(" ".join(wanted))
        return found


def _texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list | tuple):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(part)
    else:
        yield as_text(value)


def _words(text: str) -> list[str]:
    text = re.sub(r"\\u([0-9a-fA-F]{4})", lambda escape: chr(int(escape[1], 16)), text)
    return re.findall(r"\w+", re.sub(r"\\[nrt]", " ", text).casefold())


def _project_files(folder: Path, store_folder: Path) -> list[str]:
    """Every file but version control, caches, virtual environments and the store."""
    names, size = [], 0
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if _is_copied(Path(parent, name), store_folder)]
        for path in (Path(parent, name) for name in files if name not in NEVER_COPIED):
            if path.is_file():
                names.append(path.relative_to(folder).as_posix())
                size += path.stat().st_size
        if size > MOST_PROJECT_BYTES:
            raise LooplabError(
                f"{folder} holds over {MOST_PROJECT_BYTES // 10**6} MB, which is too much to copy. "
                "Run the command in a smaller folder that has your system's code."
            )
    return sorted(names)


def _is_copied(folder: Path, store_folder: Path) -> bool:
    is_environment = (folder / "pyvenv.cfg").exists() or (folder / "conda-meta").exists()
    is_cache = (folder / "CACHEDIR.TAG").exists()
    return not (folder.name in NEVER_COPIED or folder == store_folder or is_environment or is_cache)


def _is_secret(name: str) -> bool:
    file = name.rpartition("/")[2]
    return file.startswith(".env") or file.endswith(".env")


def _text_of(path: Path) -> str:
    """The file as text that gives the very same bytes back, whatever its encoding and line ends."""
    return path.read_bytes().decode("utf-8", "surrogateescape")


def _bytes_of(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def patch_between(before: Files, after: Files) -> str:
    """A unified diff, which `git apply` and `patch -p1` take."""
    lines: list[str] = []
    for name in before:
        # A tab ends a name that has a space in it.
        end = "\t" if " " in name else ""
        lines += difflib.unified_diff(
            _lines(before[name]), _lines(after[name]), f"a/{name}{end}", f"b/{name}{end}"
        )
    return "".join(
        line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines
    )


def save_patch(path: Path, before: Files, after: Files) -> None:
    path.write_bytes(_bytes_of(patch_between(before, after)))


def _lines(text: str) -> list[str]:
    return io.StringIO(text, newline="\n").readlines()  # str.splitlines would also split at a form feed.


def names_of(paths: Iterable[Path], folder: Path) -> list[str]:
    """The paths as the user knows them: from the project's folder, where they are inside it."""
    return sorted(
        (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix() for path in paths
    )
