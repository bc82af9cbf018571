"""Plays a lesson's video from its files, so that the notebook does not have to hold it."""

from looplab.display.markup import tag

FILE = "video/lesson.mp4"
CAPTIONS = tag("track", src="video/lesson.vtt", kind="captions", srclang="en", label="English", default=True)
SPOILER = "It gives the results away, so you may want to keep it for the end."


class Video:
    """Shown by a code cell, since JupyterLab drops the captions of a video in a Markdown cell."""

    def _repr_html_(self) -> str:
        player = tag(
            "video",
            CAPTIONS,
            src=FILE,
            controls=True,
            preload="metadata",
            width="720",
            style="max-width: 100%",
        )
        # GitHub shows no player, and only the link.
        return str(player + tag("p", tag("a", "The lesson as a short video", href=FILE), f". {SPOILER}"))

    def __repr__(self) -> str:
        return f"The lesson as a short video: {FILE}. {SPOILER}"
