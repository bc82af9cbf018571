"""Reads and changes the router's source code, as text. Nothing here runs that code."""

import ast
import difflib
import json
import re
from collections.abc import Sequence

from .tickets import DATA

START = (DATA / "router.py").read_text(encoding="utf-8")
KEYWORD_LIST = re.compile(r"(?<=keywords = )\[.*?\]", re.DOTALL)


def function_of(code: str, team: str) -> str:
    """Returns a team's `def` line and the indented lines below it, or nothing if there is none."""
    found = re.search(rf"^def {team}\(.*(\n+[ \t]+\S.*)+", code, re.MULTILINE)
    return found[0] if found else ""


def with_function(router: str, team: str, function: str) -> str:
    """Returns the router with this function in place of the team's own."""
    return router.replace(function_of(router, team), function, 1)


def keywords_of(router: str, team: str) -> list[str]:
    """Returns a team's keywords, without repeats. There are none unless they are a plain list of texts."""
    found = KEYWORD_LIST.search(function_of(router, team))
    if not found:
        return []
    try:
        items = ast.literal_eval(found[0])
    except (SyntaxError, ValueError):
        return []
    return list(dict.fromkeys(item for item in items if isinstance(item, str)))


def new_keywords(before: str, after: str, team: str) -> list[str]:
    """Returns the keywords that an edit added to a team."""
    old = keywords_of(before, team)
    return [keyword for keyword in keywords_of(after, team) if keyword not in old]


def add_keywords(router: str, team: str, keywords: Sequence[str]) -> str:
    """Returns the router with more keywords for one team."""
    longer_list = json.dumps(list(dict.fromkeys([*keywords_of(router, team), *keywords])))
    return with_function(router, team, KEYWORD_LIST.sub(lambda _: longer_list, function_of(router, team), 1))


def patch(before: str, after: str) -> str:
    """Returns the lines that differ, in the form that `git diff` prints."""
    old, new = before.splitlines(), after.splitlines()
    return "\n".join(difflib.unified_diff(old, new, "a/router.py", "b/router.py", n=1, lineterm=""))
