"""The controls that Studio's screens share: the shell around them, and a table with pages."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any, Generic, TypeVar
from urllib.parse import urlencode

import ipywidgets as widgets

from looplab.datatypes import LooplabError, error_message
from looplab.display.markup import tag
from looplab.studio import panels
from looplab.studio.workspace import Place, Workspace

PAGE_ROWS = 15
CASE_KEYS = ("run", "case", "try", "trace")  # The parts of an address that name a case.
Item = TypeVar("Item")


def classed(widget: Any, *css_classes: str) -> Any:
    for name in css_classes:
        widget.add_class(name)
    return widget


def line(*children: Any) -> Any:
    return classed(widgets.HBox(children), "ll-line")


def stack(*children: Any) -> Any:
    return classed(widgets.VBox(children), "ll-page")


def set_visible(widget: Any, visible: bool) -> None:
    widget.layout.display = None if visible else "none"


class Screen(ABC):
    """One tab of Studio. It shows its parts or, while it has nothing to list, advice on what to do."""

    def __init__(self, shell: "Shell", parts: Sequence[Any], advice: str) -> None:
        self.shell, self.workspace, self.view = shell, shell.workspace, stack()
        self._parts, self._advice = parts, [widgets.HTML(advice)]

    @abstractmethod
    def refresh(self, place: Place) -> None:
        """Reads the store or the files again, and draws the screen, at this place if one is given."""

    def place(self) -> Place:
        """What the screen shows, for its address."""
        return {}

    def follow_runs(self) -> None:
        """Called from another thread when a run has changed. A screen that shows runs draws them again."""
        return

    def set_empty(self, is_empty: bool) -> None:
        self.view.children = self._advice if is_empty else self._parts


class Shell:
    """What the screens share: the workspace, a line for errors, the address, and an overlay."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.problem = workspace, widgets.HTML()
        self.lock = threading.RLock()  # A run's progress is drawn from another thread.
        self._skip_callbacks = False
        self.screen: Screen
        self.tab, self._address = "", ""
        self.address = widgets.HTML(layout={"display": "none"})  # page.jinja copies it to the address bar.
        self.overlay_place: Place | None = None  # None while no overlay is open.
        self.on_back: Callable[[], None] = lambda: None
        self._back = self.button("← Back", self._go_back)
        self._overlay_top, self._overlay, self._screen = line(self._back), stack(), stack()
        self.body = stack(self._overlay, self._screen)

    def callback(self, action: Callable[[], object], *, is_a_move: bool = True) -> Callable[..., None]:
        """Wraps an action so that its errors are shown. Otherwise they would go only to Jupyter's log."""

        def call(*_: object) -> None:
            with self.lock:
                if self._skip_callbacks:
                    return
                self.problem.value = ""
                try:
                    action()
                except Exception as error:
                    self.show_error(error)
                self.show_address(is_a_move=is_a_move)

        return call

    def show_address(self, *, is_a_move: bool) -> None:
        """The user's own move adds to the browser's history. Any other change replaces the latest entry."""
        query = urlencode(self.screen.place() | (self.overlay_place or {}), errors="backslashreplace")
        address = f"#{self.tab}?{query}".removesuffix("?")
        if address != self._address:
            self._address = address
            self.address.value = tag("i", class_="ll-address", data_address=address, data_move=is_a_move)

    def show_error(self, error: Exception) -> None:
        self.problem.value = panels.notice(error_message(error), "bad")

    @contextmanager
    def without_callbacks(self) -> Iterator[None]:
        """For setting a control from code, which would otherwise count as the user's change."""
        with self.lock:
            before, self._skip_callbacks = self._skip_callbacks, True
            try:
                yield
            finally:
                self._skip_callbacks = before

    def button(self, text: str, action: Callable[[], object], **look: Any) -> Any:
        button = widgets.Button(description=text, **look)
        button.on_click(self.callback(action))
        return button

    def on_change(self, control: Any, action: Callable[[], object]) -> Any:
        control.observe(self.callback(action), "value")
        return control

    def dropdown(self, name: str, action: Callable[[], object]) -> Any:
        look = {"style": {"description_width": "auto"}, "layout": {"width": "330px"}}
        return self.on_change(widgets.Dropdown(description=name, **look), action)

    def search_box(self, hint: str, action: Callable[[], object]) -> Any:
        box = widgets.Text(placeholder=f"{hint}, then Enter", continuous_update=False)
        return self.on_change(box, action)

    def set_options(self, dropdown: Any, options: Mapping[str, Any], wanted: Any = None) -> None:
        """Selects the wanted value if it is an option, or else the current value, or else the first."""
        values = list(options.values())
        choice = next((value for value in (wanted, dropdown.value, *values) if value in values), None)
        with self.without_callbacks():
            dropdown.options = list(options.items())
            dropdown.value = choice

    def show_screen(self, tab: str, screen: Screen) -> None:
        self.tab, self.screen, self._screen.children = tab, screen, [screen.view]
        self._set_overlay(None)

    def show_overlay(self, child: Any, place: Place, on_back: Callable[[], None]) -> None:
        was_closed, self.on_back = self.overlay_place is None, on_back
        self._overlay.children = [self._overlay_top, child]
        self._set_overlay(place)
        if was_closed:
            self._back.focus()  # Focusing the button scrolls the page back to the top.

    def _go_back(self) -> None:
        self._set_overlay(None)
        self.on_back()

    def _set_overlay(self, place: Place | None) -> None:
        self.overlay_place = place
        set_visible(self._overlay, place is not None)
        set_visible(self._screen, place is None)


class Table(Generic[Item]):
    """A table that draws one page at a time. Given an iterator, it reads no further than that page."""

    def __init__(
        self,
        shell: Shell,
        widths: Mapping[str, str],  # By each column's heading.
        cells: Callable[[Item], Sequence[Any]],
        open_item: Callable[[Item, "Table[Item]"], None] | None = None,
        place_of: Callable[[Any], Place] = lambda item: item.place,
    ) -> None:
        self._shell, self._cells, self._open_item, self._place_of = shell, cells, open_item, place_of
        self._items: list[Item] = []
        self._widths, self._page, self.opened = " ".join(widths.values()), 0, 0
        self._key: Hashable = None
        self._rows = [self._row(offset) for offset in range(PAGE_ROWS)]
        self._count = classed(widgets.HTML(), "ll-grow")
        self._previous = shell.button("Previous", lambda: self._turn_to(self._page - 1))
        self._next = shell.button("Next", lambda: self._turn_to(self._page + 1))
        self._number = widgets.IntText(1, description="Page", layout={"width": "160px"})
        shell.on_change(self._number, lambda: self._turn_to(self._number.value - 1))
        look = "ll-label ll-head ll-opens" if open_item else "ll-label ll-head"
        head = widgets.HTML(panels.row(list(widths), self._widths, look))
        foot = line(self._count, self._number, self._previous, self._next)
        self.view = stack(widgets.VBox([head, *self._rows]), foot)

    def fill(self, items: Iterable[Item], if_empty: str, key: Hashable) -> None:
        """`key` identifies what is listed. While it stays the same, the table stays on the same page."""
        self._unread, self._all_read, self._if_empty = iter(items), isinstance(items, list), if_empty
        self._items = list(self._unread) if self._all_read else []
        self._turn_to(self._page if key == self._key else 0)
        self._key = key

    def has(self, index: int) -> bool:
        self._read(index + 1)
        return 0 <= index < len(self._items)

    def open(self, index: int) -> None:
        if self._open_item and self.has(index):
            self.opened = index
            self._open_item(self._items[index], self)

    def open_at(self, place: Place, list_all: Callable[[], object] = lambda: None) -> None:
        """Opens the case that an address names, if it names one. `list_all` takes off any filter."""
        if not place.keys() & {"case", "trace"}:
            return
        wanted = {key: place[key] for key in CASE_KEYS if key in place}
        if wanted not in map(self._place_of, self._items):
            list_all()
        places = list(map(self._place_of, self._items))
        if wanted not in places:
            raise LooplabError("The case that this address names is not here.")
        self.open(places.index(wanted))

    @property
    def opened_place(self) -> Place:
        return self._place_of(self._items[self.opened])

    def scroll_to_opened(self) -> None:
        self._turn_to(self.opened // PAGE_ROWS)
        self._rows[self.opened % PAGE_ROWS].children[1].focus()

    @property
    def of_total(self) -> str:
        return f" of {len(self._items):,}" if self._all_read else ""

    def _row(self, offset: int) -> Any:
        children = [classed(widgets.HTML(), "ll-grow")]
        if self._open_item:
            children.append(self._shell.button("Open", lambda: self.open(self._page * PAGE_ROWS + offset)))
        return classed(widgets.HBox(children, layout={"display": "none"}), "ll-row")

    def _read(self, count: int) -> None:
        self._items.extend(islice(self._unread, max(0, count - len(self._items))))
        self._all_read |= len(self._items) < count

    def _turn_to(self, page: int) -> None:
        self._read((max(0, page) + 1) * PAGE_ROWS + 1)  # One more, to know whether there is a next page.
        self._page = max(0, min(page, (len(self._items) - 1) // PAGE_ROWS))
        start, end = self._page * PAGE_ROWS, (self._page + 1) * PAGE_ROWS
        lines = [panels.row(self._cells(item), self._widths) for item in self._items[start:end]]
        for offset, row in enumerate(self._rows):
            row.children[0].value = lines[offset] if offset < len(lines) else ""
            set_visible(row, offset < len(lines))
        shown = f"{start + 1:,} to {start + len(lines):,}{self.of_total}"
        self._count.value = panels.div("ll-muted", shown if lines else self._if_empty)
        self._previous.disabled, self._next.disabled = start == 0, len(self._items) <= end
        with self._shell.without_callbacks():
            self._number.value = self._page + 1
