"""The things that a frame can show. Their reprs make up a video's fingerprint."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Row:
    """One line of output, or one row of a table."""

    kind: Literal["printed", "sentence", "header", "data"]
    texts: tuple[str, ...]

    @property
    def text(self) -> str:
        return " ".join(self.texts)


@dataclass(frozen=True)
class Listing:
    """Code and its output. `lit` counts lines of the code before it has run, and rows of the output after."""

    code: tuple[str, ...]
    output: tuple[Row, ...] = ()
    has_run: bool = False
    lit: tuple[int, ...] = ()
    language: str = "python"


@dataclass(frozen=True)
class Chart:
    """A picture. Its title and figures stand for it in the fingerprint, as its bytes differ by machine."""

    about: str
    png: bytes = field(repr=False)


@dataclass(frozen=True)
class Prose:
    """A paragraph, or the items of a list, in Markdown."""

    lines: tuple[str, ...]
    lit: tuple[int, ...] = ()


@dataclass(frozen=True)
class Prediction:
    question: str
    choices: tuple[str, ...]


@dataclass(frozen=True)
class Boxes:
    """The boxes of the diagram that have appeared so far."""

    shown: tuple[str, ...]
    lit: tuple[str, ...]


@dataclass(frozen=True)
class Title:
    advice: str


Shot = Listing | Chart | Prose | Prediction | Boxes | Title
