"""Makes the index that static/search.js reads.

Sphinx's own search splits "p-value" into "p" and "value", and does not count how often a page uses a term.
"""

from typing import Any

from bs4 import BeautifulSoup, Tag

# The choices of a prediction say which is right, and outputs hold results.
LEFT_OUT = ".predict, .cell_output, .headerlink, .actions, .player, style, script"


def is_searched(file: str) -> bool:
    """Solutions are not, since a result's excerpt would give them away."""
    return not file.endswith("/solutions.md") and "/solution/" not in file


def _words(element: Tag) -> str:
    return " ".join(element.get_text().split())


def index_entry(page: BeautifulSoup, file: str, address: str) -> dict[str, Any]:
    """A page's title and sections. It takes the page apart, so call it last."""
    for element in page.select(LEFT_OUT):
        element.extract()
    sections = []
    for section in reversed(page.select("section")):  # An inner section comes out before the one round it.
        heading = section.extract().select_one("h1, h2, h3, h4, h5, h6")
        sections.append(
            {
                "id": section["id"],
                "heading": _words(heading.extract()) if heading else "",
                # The course puts a term in bold where it explains it.
                "bold": [_words(term) for term in section.select("strong")],
                "text": _words(section),
            }
        )
    sections.reverse()
    kind = "Notebook" if file.endswith(".ipynb") else ""
    return {"address": address, "kind": kind, "isLesson": file.startswith("lessons/"), "sections": sections}
