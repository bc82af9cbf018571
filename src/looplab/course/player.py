"""Plays a lesson's video from its files, so that the notebook does not have to hold it."""

SPOILER = "It gives the results away, so you may want to keep it for the end."
PLAYER = (
    '<video src="video/lesson.mp4" controls preload="metadata" width="720" style="max-width: 100%">'
    '<track src="video/lesson.vtt" kind="captions" srclang="en" label="English" default></video>'
)


class Video:
    """Shown by a code cell, since JupyterLab drops the captions of a video in a Markdown cell."""

    def _repr_html_(self) -> str:
        # GitHub shows no player, and only the link.
        return f'{PLAYER}<p><a href="video/lesson.mp4">The lesson in two minutes</a>. {SPOILER}</p>'

    def __repr__(self) -> str:
        return f"The lesson in two minutes: video/lesson.mp4. {SPOILER}"
