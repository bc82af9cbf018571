"""The pages that show the course's other files: source code, data, pictures and videos."""

import html
import re
from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote

from markupsafe import Markup
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name

from looplab.display.markup import joined, tag
from website.sources import is_awaited_video

CHAPTER = re.compile(r"(?m)^(\d\d):(\d\d)\.\d+ --> .*\n(.*)")
LANGUAGES = {".py": "python", ".toml": "toml", ".json": "json", ".yml": "yaml", ".yaml": "yaml"}
PICTURES = (".png", ".jpg", ".svg", ".gif")
MOST_CHARACTERS = 60_000

# Takes a file's path in the course, and gives an address that works from the page being written.
Address = Callable[[str], str]


def path_in_site(path: str) -> str:
    """Where a copy of the file goes. GitHub Pages leaves out names that start with a dot."""
    return re.sub(r"(^|/)\.", r"\1dot-", path)


def page_of(path: str) -> str:
    return f"files/{path_in_site(path)}"


def link_from(page: str, path: str) -> str:
    """The relative address of a path in the site, so that the site works under any prefix."""
    return "../" * page.count("/") + quote(path)


def player(course: Path, path: str, copy: Address) -> Markup:
    """A video, with its captions and a button for each chapter if it has them."""
    captions, chapters = Path(path).with_suffix(".vtt"), (course / path).with_name("chapters.vtt")
    track, buttons = Markup(), []
    if (course / captions).exists():
        source = copy(captions.as_posix())
        track = tag("track", src=source, kind="captions", srclang="en", label="English", default=True)
    if chapters.exists():
        for minutes, seconds, name in CHAPTER.findall(chapters.read_text(encoding="utf-8")):
            label = f"{int(minutes)}:{seconds} {html.unescape(name)}"
            buttons.append(tag("button", label, data_start=str(60 * int(minutes) + int(seconds))))
    video = tag("video", track, src=copy(path), controls=True, playsinline=True, preload="metadata")
    return tag("div", video, tag("div", *buttons, class_="chapters"), class_="player")


def download_button(label: str, path: str, copy: Address) -> Markup:
    return tag("a", label, href=copy(path), download=Path(path).name, class_="button")


def _text(file: Path) -> Markup:
    try:
        text = file.read_text(encoding="utf-8")
    except UnicodeDecodeError:
        return tag("p", "This file is not text, so it can't be shown here.")
    note = Markup()
    if len(text) > MOST_CHARACTERS:
        note = tag(
            "p", f"This is the start of the file. Download it for all {len(text.splitlines()):,} lines."
        )
        text = text[:MOST_CHARACTERS].rsplit("\n", 1)[0]
    lexer = get_lexer_by_name(LANGUAGES.get(file.suffix, "text"))
    return note + Markup(highlight(text, lexer, HtmlFormatter()))


def view(course: Path, path: str, copy: Address, show: Address) -> Markup:
    """The body of the page for a file or a folder."""
    file, title = course / path, tag("h1", path, class_="file-name")
    if is_awaited_video(file):
        return title + tag("p", "This lesson has no video yet.")
    if file.is_dir():
        names = sorted(child.name for child in file.iterdir())
        return title + tag("ul", *(tag("li", tag("a", name, href=show(f"{path}/{name}"))) for name in names))
    if file.suffix == ".mp4":
        content = player(course, path, copy)
    elif file.suffix in PICTURES:
        content = tag("img", src=copy(path), alt=file.name)
    else:
        content = _text(file)
    return joined([title, tag("p", download_button("Download", path, copy), class_="actions"), content])
