"""The Agents screen: a drawing of an agent and its tools, and what changed in each version."""

import re
from difflib import SequenceMatcher
from itertools import islice
from typing import Any

import ipywidgets as widgets
from markupsafe import Markup

from looplab import store
from looplab.display.markup import block, field, joined, tag
from looplab.display.words import percent
from looplab.studio.controls import Screen, Shell, line
from looplab.studio.panels import advice, div, heading, muted, pill
from looplab.studio.workspace import Place, label, when

Definition = dict[str, Any]
MOST_VERSIONS, MOST_RUNS, TRACES_SEARCHED = 20, 4, 200
NO_AGENTS = advice(
    "No agents yet",
    "An Agent shows here once an eval has run it. Each change to it makes a new version.",
    'import looplab\nagent = looplab.systems.Agent("Be brief.", [my_tool], name="helper")\n'
    "looplab.evaluate(agent, cases)",
)


class Agents(Screen):
    def __init__(self, shell: Shell) -> None:
        self._agents: dict[str, list[store.AgentVersion]] = {}
        self._name = shell.dropdown("Agent", self._choose_agent)
        self._version = shell.dropdown("Version", self._draw)
        self._picture = widgets.HTML()
        super().__init__(shell, [line(self._name, self._version), self._picture], NO_AGENTS)

    def refresh(self, place: Place) -> None:
        self._agents = store.list_agents(self.workspace.store)
        self.set_empty(not self._agents)
        if self._agents:
            self.shell.set_options(self._name, {name: name for name in self._agents})
            self._choose_agent()

    def _choose_agent(self) -> None:
        versions = self._agents[self._name.value]
        in_use = self._used_last(versions)
        names = {f"Version {n}{', used last' if n == in_use else ''}": n for n in range(len(versions), 0, -1)}
        self.shell.set_options(self._version, names, in_use)
        self._draw()

    def _used_last(self, versions: list[store.AgentVersion]) -> int:
        """The number of the version that was used last, which after a revert is not the highest."""
        started = {entry.number: entry.started for entry in self.workspace.entries()}
        # Times are whole seconds, so the run's number settles a tie.
        uses = [(one.created, 0, one.number) for one in versions]
        uses += [(started[run], run, one.number) for one in versions for run in one.runs]
        for trace in islice(store.read_traces(self.workspace.store), TRACES_SEARCHED):
            own = [span for span in trace.spans if span.name == self._name.value]
            uses += [(trace.ended, trace.number, span.version) for span in own if span.version]
        return max(uses)[-1]

    def _draw(self) -> None:
        versions = self._agents[self._name.value][: self._version.value]
        entries = {entry.number: entry for entry in self.workspace.entries()}
        cards = [_drawing(self._name.value, versions[-1].definition)]
        for version in reversed(versions[-MOST_VERSIONS:]):
            subtitle, changes = when(version.created), Markup()
            if version.follows:
                subtitle += f", against version {version.follows}"
                changes = _differences(versions[version.follows - 1].definition, version.definition)
            title = heading(f"Version {version.number}: {version.note}", subtitle)
            rates = [_pass_rate(entries[number]) for number in version.runs[-MOST_RUNS:]]
            cards.append(div("ll-card ll-stack", title, changes, div("", *rates)))
        self._picture.value = div("ll-stack", *cards)


def _pass_rate(run: store.RunEntry) -> Markup:
    rate = percent(run.pass_rate) if run.complete else "incomplete"
    return pill(f"{label(run)} on {run.dataset or 'its cases'}: {rate}")


def _drawing(name: str, definition: Definition) -> Markup:
    settings = ", ".join(f"{key} {value}" for key, value in definition["settings"].items())
    title = div("ll-heading", tag("h3", name), pill(definition["model"]))
    agent = div("ll-node ll-agent", title, block(definition["instructions"]), muted(settings))
    arrow = div("ll-arrow", "→")
    flow = div("ll-flow", div("ll-end", "input"), arrow, agent, arrow, div("ll-end", "answer"))
    if not definition["tools"]:
        return div("ll-card ll-drawing", flow, muted("It has no tools."))
    tools = [div("ll-branch", _tool(tool)) for tool in definition["tools"]]
    return div("ll-card ll-drawing", flow, div("ll-stem"), div("ll-branches", *tools))


def _tool(tool: Definition) -> Markup:
    arguments = [
        f"{name}: {schema['type']}" if "type" in schema else name
        for name, schema in tool["parameters"].get("properties", {}).items()
    ]
    signature = block(f"{tool['name']}({', '.join(arguments)})", "ll-code")
    # Without its source, an edit to the tool makes no new version, which would look like no change.
    warning = "" if tool["source"] else pill("source not found: edits to it are not shown", "warn")
    return div("ll-node", signature, block(tool["description"], "ll-muted"), warning)


def _differences(old: Definition, new: Definition) -> Markup:
    """Each text that changed, with the words that were taken out and the words that were put in."""
    before, after = ({tool["name"]: tool["source"] for tool in side["tools"]} for side in (old, new))
    texts = [("instructions", old["instructions"], new["instructions"], "ll-block")]
    for name in after | before:
        texts.append((name, before.get(name, ""), after.get(name, ""), "ll-block ll-code"))
    changed = [field(name, div(look, *_word_diff(was, now))) for name, was, now, look in texts if was != now]
    return div("", *changed)


def _word_diff(was: str, now: str) -> list[Markup]:
    def text(words: list[str]) -> Markup:
        return joined("".join(words).split("\n"), "\n")

    old, new = (re.findall(r"\s+|\w+|[^\w\s]", whole) for whole in (was, now))
    parts = []
    for change, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        removed, added = text(old[old_start:old_end]), text(new[new_start:new_end])
        parts += [added] if change == "equal" else [tag("del", removed), tag("ins", added)]
    return parts
