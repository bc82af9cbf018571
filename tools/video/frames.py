"""Draws a beat as a whole frame: a heading along the top, the content, and room for a caption below."""

import io
from dataclasses import dataclass
from functools import lru_cache

from PIL import Image, ImageDraw

from looplab import LooplabError
from video import listing
from video.listing import PAD, Room, mark
from video.shots import Boxes, Chart, Listing, Prediction, Prose, Title
from video.storyboard import Beat, Storyboard
from video.text import AMBER, BLUE, BOLD, EDGE, GREY, INK, PAGE, SANS, WHITE, font, length, markdown, plain

COURSE = "Loop Engineering"
PROSE_SIZES = range(36, 21, -1)
SMALLEST_CHART, LARGEST_CHART = 0.75, 1.6  # As a share of its size in the notebook.


@dataclass(frozen=True)
class Layout:
    size: tuple[int, int]
    strip: int  # The height of the strip that holds the heading.
    top: int
    room: Room

    @property
    def margin(self) -> int:
        return (self.size[0] - self.room.width) // 2


WIDE = Layout((1280, 720), 54, 66, Room(1216, 588, smallest=17))
UPRIGHT = Layout((720, 1280), 150, 180, Room(680, 840, smallest=23))


def draw(board: Storyboard, beat: Beat) -> Image.Image:
    layout = UPRIGHT if board.upright else WIDE
    frame = Image.new("RGB", layout.size, PAGE)
    try:
        content = _content(board, beat, layout.room)
        _strip(ImageDraw.Draw(frame), board, beat, layout)
    except LooplabError as problem:
        where = f"at {beat.words[:50]!r}" if beat.words else "where a cell is run"
        raise LooplabError(f"In {beat.chapter!r}, {where}: {problem}") from None
    left, spare = (frame.width - content.width) // 2, layout.room.height - content.height
    frame.paste(content, (left, layout.top + spare * 2 // 5))
    return frame


def captioned(frame: Image.Image, caption: str) -> Image.Image:
    """Writes the caption into an upright frame, since feeds start with no sound and take no caption file."""
    image, top = frame.copy(), UPRIGHT.top + UPRIGHT.room.height + 30
    plain(caption, 36, UPRIGHT.room.inside).draw(ImageDraw.Draw(image), image.width / 2, top, centred=True)
    return image


def _strip(pen: ImageDraw.ImageDraw, board: Storyboard, beat: Beat, layout: Layout) -> None:
    width, left, right = layout.size[0], layout.margin, layout.size[0] - layout.margin
    pen.rectangle((0, 0, width, layout.strip), WHITE)
    pen.rectangle((0, layout.strip - 2, width, layout.strip), EDGE)
    progress = (board.beats.index(beat) + 1) / len(board.beats)
    pen.rectangle((0, layout.strip - 2, width * progress, layout.strip), BLUE)
    # Nobody follows an upright video in a notebook, so it has no section to point to.
    heading = beat.chapter if board.upright else beat.heading.replace("`", "") or COURSE
    middle = layout.strip - 28
    aside, aside_font = (beat.prompt, BOLD) if beat.prompt else (board.title, SANS)
    aside_width = 0 if board.upright else length(aside, aside_font, 20) + 2 * PAD
    sizes = range(38, 27, -1) if board.upright else range(26, 19, -1)
    fitting = [size for size in sizes if length(heading, BOLD, size) + aside_width + PAD <= right - left]
    if not fitting:
        raise LooplabError(f"The heading {heading!r} is too long.")
    if board.upright:
        pen.text((left + PAD, middle - 62), aside, BLUE, font(SANS, 28), "lm")
        pen.text((left + PAD, middle - 12), heading, INK, font(BOLD, fitting[0]), "lm")
        return
    pen.text((left, middle), heading, INK, font(BOLD, fitting[0]), "lm")
    if beat.prompt:
        pen.rounded_rectangle((right - aside_width, middle - 19, right, middle + 19), 8, AMBER)
    colour = INK if beat.prompt else GREY
    pen.text((right - PAD * bool(beat.prompt), middle), aside, colour, font(aside_font, 20), "rm")


def _content(board: Storyboard, beat: Beat, room: Room) -> Image.Image:
    match beat.shot:
        case Boxes(shown, lit):
            return board.diagram.draw((room.width, room.height), PAGE, shown, lit)
        case Title(advice):
            return _title(board.title, advice, room)
        case shot:
            return _from_the_notebook(shot, room)


@lru_cache(maxsize=4)
def _from_the_notebook(shot: Listing | Chart | Prose | Prediction, room: Room) -> Image.Image:
    if isinstance(shot, Listing):
        return listing.draw(shot, room)
    if isinstance(shot, Chart):
        return _chart(shot, room)
    for size in PROSE_SIZES:
        if image := _prose(shot, size, room) if isinstance(shot, Prose) else _prediction(shot, size, room):
            return image
    raise LooplabError("The text is too long to read in one frame.")


def _title(title: str, advice: str, room: Room) -> Image.Image:
    name, below = plain(title, 64, room.inside, BOLD), plain(advice, 28, room.inside)
    image = Image.new("RGB", (room.width, name.height + 70 + below.height), PAGE)
    pen, middle = ImageDraw.Draw(image), room.width / 2
    name.draw(pen, middle, 0, centred=True)
    pen.rectangle((middle - 60, name.height + 24, middle + 60, name.height + 30), AMBER)
    below.draw(pen, middle, name.height + 66, GREY, centred=True)
    return image


def _chart(chart: Chart, room: Room) -> Image.Image:
    picture = Image.open(io.BytesIO(chart.png)).convert("RGBA")
    scale = min(room.inside / picture.width, (room.height - PAD) / picture.height, LARGEST_CHART)
    if scale < SMALLEST_CHART:
        raise LooplabError(f"The chart is {picture.width} by {picture.height}, too large to read in a frame.")
    picture = picture.resize(
        (round(scale * picture.width), round(scale * picture.height)), Image.Resampling.LANCZOS
    )
    image, _ = listing.card(room, picture.height + PAD)
    image.paste(picture, ((room.width - picture.width) // 2, PAD // 2), picture)
    return image


def _prose(prose: Prose, size: int, room: Room) -> Image.Image | None:
    items = [
        markdown(line.replace("- ", "• ", line.startswith("- ")), size, room.inside - 4 * PAD)
        for line in prose.lines
    ]
    height = sum(item.height + PAD for item in items) + 3 * PAD
    if height > room.height or max(item.width for item in items) > room.inside - 2 * PAD:
        return None
    image, pen = listing.card(room, height)
    top = 2 * PAD
    for at, item in enumerate(items):
        if at in prose.lit:
            mark(pen, top - PAD / 2, item.height + PAD, room.width)
        item.draw(pen, 3 * PAD, top)
        top += item.height + PAD
    return image


def _prediction(prediction: Prediction, size: int, room: Room) -> Image.Image | None:
    question = markdown(f"**Predict.** {prediction.question}", size, room.inside - 4 * PAD)
    choices = [markdown(choice, size - 2, room.inside - 9 * PAD) for choice in prediction.choices]
    height = question.height + sum(choice.height + 2 * PAD for choice in choices) + 5 * PAD
    if height > room.height:
        return None
    image, pen = listing.card(room, height)
    question.draw(pen, 3 * PAD, 2 * PAD)
    top = question.height + 7 * PAD // 2
    for letter, choice in zip("ABCDEFGH", choices, strict=False):
        foot = top + choice.height + PAD + 4
        pen.rounded_rectangle((3 * PAD, top, room.width - 3 * PAD, foot), 10, PAGE, EDGE)
        pen.text((4.6 * PAD, (top + foot) / 2), letter, BLUE, font(BOLD, size - 2), "mm")
        choice.draw(pen, 6.5 * PAD, top + PAD / 2 + 2)
        top += choice.height + 2 * PAD
    return image
