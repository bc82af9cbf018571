"""The buttons and boxes of review(). Importing this loads ipywidgets.

An exception in a widget's callback goes only to JupyterLab's log, so the callbacks show their errors.
"""

from collections.abc import Callable, Sequence
from difflib import SequenceMatcher
from typing import Any

import ipywidgets as widgets
from markupsafe import Markup

from looplab.datatypes import LooplabError, as_text, tidy
from looplab.display import conversation
from looplab.display.markup import NO_MATHS, tag
from looplab.display.report import Report
from looplab.display.words import counted, one_line
from looplab.store.notes import Note
from looplab.widgets.notes import Notes
from looplab.widgets.reading import Item, export, matches

TAG_KEYS = "123456789"
VERDICTS = [("✓ Pass", True), ("✗ Fail", False), ("Undecided", "")]
KEYS = "P pass and go on · F fail and go on · J next · K back · 1 to 9 the tag with that number"
WRAPPING = {"flex_flow": "row wrap"}
BOX_LOOK = {"layout": {"width": "auto"}, "style": {"description_width": "68px"}}
# Studio uses this too. ipywidgets adds the class jupyter-widgets-disconnected when the kernel has stopped.
STYLE = conversation.STYLE + Markup("""
:is(.ll-review, .ll-studio).jupyter-widgets-disconnected::before {
  content: "The kernel has stopped, so nothing more is saved. Earlier notes are safe. Run the cell again.";
  font: bold 14px var(--jp-ui-font-family); line-height: 2; color: var(--jp-error-color1);
}
:is(.ll-review, .ll-studio).jupyter-widgets-disconnected > * { display: none; }
:is(.ll-review, .ll-studio) :is(input, textarea) { unicode-bidi: plaintext; }
.ll-review, .ll-studio { width: 100%; container-type: inline-size; }
.ll-review { max-width: 1180px; margin: 0; }
.ll-reading { gap: 16px; align-items: flex-start; }
.ll-reading > :first-child { flex: 1 1 0; min-width: 0; gap: 12px; scroll-margin-top: 60px; }
.ll-reading .widget-html-content { min-width: 0; line-height: 1.45; }
.ll-reading > .ll-beside {
  position: sticky; top: var(--ll-top, 8px); flex: none; width: 330px; max-height: calc(100vh - 130px);
  padding: 8px; gap: 4px; border: 1px solid #8884; border-radius: 8px; background: var(--jp-layout-color0);
}
.ll-beside > * { flex: none; }
.ll-beside .jp-RenderedHTMLCommon, .ll-beside .jp-RenderedHTMLCommon p { margin: 0; padding: 0; }
.ll-beside textarea { field-sizing: content; max-height: 30vh; font-family: inherit; }
/* A box that could scroll would keep the form from following the page. */
:is(.widget-box, [class*=jp-OutputArea], .jp-Cell-outputWrapper, .jp-Cell):has(.ll-reading):not(
  .jp-mod-outputsScrolled *), .widget-box.ll-reading { overflow: visible !important; }
@container (max-width: 700px) {
  .widget-box.ll-reading { flex-direction: column; align-items: stretch; }
  .ll-reading > :first-child { flex: none; }
  .ll-reading > .ll-beside { top: auto; bottom: 0; width: auto; max-height: 45vh; }
}
""")
# Put before a new conversation, this scrolls back to its start. Unlike focus(), it leaves the cursor alone.
TO_THE_TOP = tag(
    "style",
    onload="const box = this.closest('.ll-reading > *'); this.remove();"
    " if (box?.getBoundingClientRect().top < 0) box.scrollIntoView()",
)


def reading_view(read: Sequence[Any], beside: Sequence[Any]) -> Any:
    """A conversation, and beside it the controls that stay in sight while it scrolls."""
    panel = widgets.VBox(beside).add_class("ll-beside")
    return widgets.HBox([widgets.VBox(read), panel]).add_class("ll-reading")


class Reader:
    """The whole widget: buttons to move with, one output's card, and the form for its note."""

    def __init__(self, items: list[Item], notes: Notes, offered_tags: list[str]) -> None:
        self._items, self._notes, self._offered_tags = items, notes, offered_tags
        if not items:
            self.view = widgets.HTML(Report("There is nothing to read.").html())
            return
        self._status, self._card, self._message = widgets.HTML(), widgets.HTML(), widgets.HTML()
        self._slot, self._verdict = FormSlot(), widgets.HTML()
        self._back = self._button("Previous", lambda: self._go(self._position - 1))
        self._next = self._button("Next", lambda: self._go(self._position + 1), button_style="primary")
        unread = self._button("Next with no note", self._next_unread)
        self._query = widgets.Text(placeholder="A number, or words to find", layout={"width": "200px"})
        go, save = self._button("Go", self._search), self._button("Export CSV", self._export)
        self._query.on_msg(lambda *_: go.click())  # A text box sends a message only when Enter is pressed.
        keys = widgets.Text(description="Keys", placeholder="click here", **BOX_LOOK)
        keys.observe(self._on_keys, "value")
        tools = widgets.HBox([unread, self._query, go, save], layout=WRAPPING)
        moves, hint = widgets.HBox([self._back, self._next]), widgets.HTML(tag("small", KEYS))
        beside = [moves, self._status, self._verdict, self._slot.view, keys, hint]
        style = widgets.HTML(tag("style", STYLE), layout={"display": "none"})
        self.view = widgets.VBox([tools, self._message, reading_view([self._card], beside), style])
        for name in ("ll-review", *NO_MATHS):
            self.view.add_class(name)
        self._go(next((position for position, item in enumerate(items) if not notes.on(item.blank)), 0))

    def _button(self, name: str, action: Callable[[], str | None], **look: Any) -> Any:
        """The action may return a message to show."""

        def on_click(_: object) -> None:
            try:
                message = action()
            except LooplabError as error:
                message = str(error)
            self._message.value = Report(message).html() if message else ""

        button = widgets.Button(description=name, layout={"width": "auto", "padding": "0 18px"}, **look)
        button.on_click(on_click)
        return button

    def _on_keys(self, change: Any) -> None:
        """The browser may send several keys at once, so the box is never emptied: only new letters count."""
        for key in _typed_letters(change.old, change.new).lower():
            if key in "pf" and self._form.set_verdict(key == "p"):
                self._next.click()
            elif key in "jk":
                (self._next if key == "j" else self._back).click()
            elif key in TAG_KEYS:
                self._form.toggle_tag(int(key) - 1)

    def _go(self, position: int) -> None:
        self._notes.refresh()
        last = len(self._items) - 1
        self._position = min(max(position, 0), last)
        item = self._items[self._position]
        self._form = NoteForm(self._notes, item.blank, self._offered_tags, self._show_progress, TAG_KEYS)
        self._slot.put(self._form)
        self._card.value = (TO_THE_TOP if self._card.value else Markup()) + item.card()
        self._verdict.value = tag("div", f"✗ {one_line(item.reason, 140)}") if item.reason else ""
        self._back.disabled, self._next.disabled = self._position == 0, self._position == last
        self._show_progress()

    def _noted(self) -> list[tuple[Item, Note]]:
        return [(item, note) for item in self._items if (note := self._notes.on(item.blank))]

    def _show_progress(self) -> None:
        noted = f"{len(self._noted()):,} noted in {self._notes.path.name} by {self._notes.by}"
        self._status.value = Report(f"{self._position + 1} of {len(self._items):,}, with {noted}").html()

    def _go_to_next(self, is_wanted: Callable[[Item], bool], if_none: str) -> None:
        """Searches to the last item, and then on from the first."""
        for position in [*range(self._position + 1, len(self._items)), *range(self._position + 1)]:
            if is_wanted(self._items[position]):
                return self._go(position)
        raise LooplabError(if_none)

    def _next_unread(self) -> None:
        self._go_to_next(lambda item: not self._notes.on(item.blank), "Every output has a note.")

    def _search(self) -> None:
        query = self._query.value.strip()

        def has_words(item: Item) -> bool:
            note = self._notes.on(item.blank) or item.blank
            on_the_card = [text for _, text in item.card_rows()]
            return matches(query, (note.id, *on_the_card, note.expected, note.note, *note.tags))

        if query in map(str, range(1, len(self._items) + 1)):
            self._go(int(query) - 1)
        else:
            self._go_to_next(has_words, "Nothing here has all of those words.")

    def _export(self) -> str:
        self._notes.refresh()
        distinct = {note.key: (item, note) for item, note in self._noted()}
        if not distinct:
            raise LooplabError("Nothing has been noted yet, so there is nothing to export.")
        labels, cases = export(distinct.values(), self._notes.path)
        done = f"Wrote {cases.name}, to test a system, and {labels.name}, to test a judge."
        if others := len(self._notes) - len(distinct):
            done += f" Not in them: {counted(others, 'note')} of yours on outputs that are not shown here."
        return done


def _typed_letters(old: str, new: str) -> str:
    """What was typed to turn the old text into the new, wherever the cursor or the selection was."""
    if new.startswith(old):
        return new[len(old) :]
    changes = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    return "".join(new[start:end] for kind, _, _, start, end in changes if kind != "equal")


class NoteForm:
    """The form for one output's note. It is never reused, so a late keystroke can't go to the next output."""

    def __init__(
        self,
        notes: Notes,
        blank: Note,
        offered_tags: Sequence[str],
        on_saved: Callable[[], object],
        keys: str = "",
    ) -> None:
        self._notes, self._blank, self._on_saved = notes, blank, on_saved
        self._unsaved: dict[str, Any] = {}  # A save that failed is tried again with the next change.
        note = notes.on(blank) or blank
        verdict = widgets.ToggleButtons(options=VERDICTS, value="" if note.passed is None else note.passed)
        verdict.style.button_width = "auto"
        verdict.observe(lambda change: self._save(passed=None if change.new == "" else change.new), "value")
        self._verdict = verdict
        self.expected = _box(
            "Expected", as_text(note.expected), "the right answer, if the output is not", widgets.Textarea
        )
        self.expected.observe(lambda change: self._save(expected=change.new.strip() or None), "value")
        self._tags = _box("Tags", ", ".join(note.tags), "failure modes, with commas")
        self._tags.observe(self._on_tags, "value")
        remark = _box("Note", note.note, "what went wrong, in your own words", widgets.Textarea)
        remark.observe(lambda change: self._save(note=change.new.strip()), "value")
        # The buttons are made only once, since one that is replaced under the pointer loses its click.
        known = dict.fromkeys([*map(tidy, offered_tags), *notes.tags_to_offer()])
        self._buttons = {name: self._tag_button(name, keys[at : at + 1]) for at, name in enumerate(known)}
        self._highlight_buttons()
        buttons = widgets.HBox(list(self._buttons.values()), layout={**WRAPPING, "margin": "0 0 0 76px"})
        self._problem = widgets.HTML()
        self.view = widgets.VBox([verdict, self.expected, self._tags, buttons, remark, self._problem])

    def set_verdict(self, passed: bool) -> bool:
        """Returns whether it was saved."""
        self._verdict.value = passed
        return not self._unsaved

    def toggle_tag(self, index: int) -> None:
        if index < len(self._buttons):
            list(self._buttons.values())[index].click()

    def _tag_button(self, name: str, key: str) -> Any:
        def toggle(_: object) -> None:
            others = [other for other in self._typed_tags if other != name]
            self._tags.value = ", ".join(others if name in self._typed_tags else [*others, name])

        button = widgets.Button(description=f"{key} · {name}" if key else name, layout={"width": "auto"})
        button.on_click(toggle)
        return button

    @property
    def _typed_tags(self) -> tuple[str, ...]:
        tags = [tidy(part) for part in self._tags.value.split(",")]
        return tuple(dict.fromkeys(name for name in tags if name))

    def _on_tags(self, _: object) -> None:
        self._save(tags=self._typed_tags)
        self._highlight_buttons()

    def _highlight_buttons(self) -> None:
        for name, button in self._buttons.items():
            button.button_style = "info" if name in self._typed_tags else ""

    def _save(self, **changes: Any) -> None:
        self._unsaved |= changes
        try:
            self._notes.update(self._blank, **self._unsaved)
        except LooplabError as error:
            self._problem.value = Report(f"Not saved. {error}").html()
            return
        self._unsaved, self._problem.value = {}, ""
        self._on_saved()


class FormSlot:
    """Shows one form at a time. The previous form is hidden but not closed, to save its last keystrokes."""

    def __init__(self) -> None:
        self.view = widgets.VBox()
        self._previous: Sequence[Any] = ()

    def put(self, form: NoteForm) -> None:
        for old in self._previous:
            _close(old)
        self._previous, self.view.children = self.view.children, [form.view]


def _box(name: str, text: str, hint: str, kind: Any = widgets.Text) -> Any:
    return kind(text, description=name, placeholder=hint, **BOX_LOOK)


def _close(widget: Any) -> None:
    for child in getattr(widget, "children", ()):
        _close(child)
    for part in (widget, widget.layout, getattr(widget, "style", None)):
        if part:
            part.close()
