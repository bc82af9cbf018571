"""Prepares tables for a narrow screen. static/site.css does the rest."""

from bs4 import BeautifulSoup, Tag

LONGEST_SHORT_CELL = 30


def _label_cells(table: Tag) -> bool:
    """Gives each cell its column's name. It can't if cells are merged, or the header is not one row."""
    header = table.select("thead tr")
    if len(header) != 1 or table.select_one("[rowspan], [colspan]"):
        return False
    names = [cell.get_text().strip() for cell in header[0].select("th, td")]
    for row in table.select("tbody tr"):
        for name, cell in zip(names, row.select("th, td"), strict=False):
            cell["data-label"] = name
    return True


def prepare_tables(page: BeautifulSoup) -> None:
    """On a phone, a table of sentences shows each row as a card, and a table of figures scrolls sideways."""
    for table in page.select("table"):
        # pandas and looplab style their tables for a notebook.
        for element in [table, *table.select("tr, th, td")]:
            element.attrs.pop("border", None)
            if "text-align" in str(element.get("style")) or element is table:
                element.attrs.pop("style", None)
        has_sentences = any(len(cell.get_text()) > LONGEST_SHORT_CELL for cell in table.select("td"))
        layout = "cards" if has_sentences and _label_cells(table) else "grid"
        table["class"] = f"docutils {layout}"
        if not table.find_parent(class_="table-wrapper"):
            table.wrap(page.new_tag("div", attrs={"class": "table-wrapper"}))
