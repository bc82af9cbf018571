"""Reads a saved notebook, or a Markdown page, as the list of parts that a video can show."""

import base64
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bs4 import BeautifulSoup

from video.shots import Chart, Listing, Prediction, Prose, Row

FIRST_SECTION = "The top of the notebook"
BLOCK = re.compile(r'```.*?```|<div class="predict">.*?</div>|\S.*?(?=\n\n|\Z)', re.DOTALL)


@dataclass(frozen=True)
class Part:
    """A code cell, or one block of Markdown, with the heading that it stands under."""

    section: str
    content: Listing | Chart | Prose | Prediction
    charts: tuple[Chart, ...] = ()
    is_markdown: bool = False
    is_to_run: bool = False  # Whether a viewer who follows along runs it.

    @property
    def outputs(self) -> list[str]:
        """What a code cell printed, and the titles and figures of its charts."""
        rows = self.content.output if isinstance(self.content, Listing) and not self.is_markdown else ()
        return [*(row.text for row in rows), *(chart.about for chart in self.charts)]


def of_notebook(cells: list[Any], folder: Path) -> list[Part]:
    parts: list[Part] = []
    for cell in cells:
        section = parts[-1].section if parts else FIRST_SECTION
        if cell.cell_type == "markdown":
            parts += of_markdown(cell.source, folder, section)
            continue
        rows = tuple(row for output in cell.outputs for row in _rows(output))
        pictures = [output.data for output in cell.outputs if "image/png" in output.get("data", {})]
        charts = tuple(Chart(data["text/plain"], base64.b64decode(data["image/png"])) for data in pictures)
        is_exercise = "exercise" in cell.metadata.get("tags", [])
        listing = Listing(tuple(cell.source.splitlines()), rows)
        parts.append(Part(section, listing, charts, is_to_run=not is_exercise))
    return parts


def of_markdown(text: str, folder: Path, section: str) -> Iterator[Part]:
    for block in BLOCK.findall(text):
        if block.startswith("## "):
            section = block.splitlines()[0].removeprefix("## ")
        yield Part(section, _block(block.strip(), folder), is_markdown=True)


def printed_rows(text: str) -> tuple[Row, ...]:
    return tuple(Row("printed", (line.expandtabs().rstrip(),)) for line in text.rstrip().splitlines())


def _block(block: str, folder: Path) -> Listing | Chart | Prose | Prediction:
    lines = block.splitlines()
    if question := re.match(r'<div class="predict">\s*\*\*Predict\.\*\*(.*?)<details>', block, re.DOTALL):
        return Prediction(question[1].strip(), tuple(re.findall(r"<summary>(.*?)</summary>", block)))
    if picture := re.fullmatch(r"!\[.*\]\(([\w/-]+\.png)\)", block):
        file = folder / picture[1]
        return Chart(block, file.read_bytes()) if file.exists() else Prose((block,))
    if block.startswith("```"):
        return Listing(tuple(lines[1:-1]), language=lines[0].removeprefix("```") or "text")
    if block.startswith("|"):
        header, _, *data = (
            tuple(re.sub(r"`|\*\*", "", text).strip() for text in line.strip("|").split("|"))
            for line in lines
        )
        return Listing((), (Row("header", header), *(Row("data", texts) for texts in data)), has_run=True)
    items = re.split(r"\n(?=- |\d+\. )", block)
    return Prose(tuple(" ".join(item.removeprefix("> ").split()) for item in items))


def _rows(output: Any) -> Iterator[Row]:
    data = output.get("data", {})
    if "<table" in data.get("text/html", ""):
        yield from _rows_of_html(data["text/html"])
    elif "image/png" not in data:
        yield from printed_rows(output.get("text") or data["text/plain"])


def _rows_of_html(html: str) -> Iterator[Row]:
    page = BeautifulSoup(re.sub(r"<br\s*/?>", "\n", html), "html.parser")
    for element in page.select("p, pre, tr"):
        if element.name == "tr":
            texts = tuple(cell.get_text().strip() for cell in element.select("th, td"))
            yield Row("data" if element.find("td") else "header", texts)
        elif element.find_parent("tr"):
            continue
        elif element.name == "pre":
            yield from printed_rows(element.get_text())
        else:
            yield from (Row("sentence", (line,)) for line in element.get_text().splitlines())
