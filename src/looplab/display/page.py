"""A gate's report as one web page, which loads nothing and runs nothing."""

from html import escape

from looplab.display.report import Report
from looplab.display.words import percent, visible

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_STYLE = """
:root { color-scheme: light dark; --line: #8884; --blue: #0072B2; --red: #D55E00 }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 1000px; margin: 32px auto; padding: 0 20px }
h1 { font-size: 24px; margin: 0 0 16px }
section { border: 1px solid var(--line); border-radius: 8px; padding: 4px 20px 16px; margin-bottom: 20px;
  overflow-x: auto }
.passed { border-left: 6px solid var(--blue) } .failed { border-left: 6px solid var(--red) }
table { border-collapse: collapse; width: 100%; font-size: 14px } tr { border-top: 1px solid var(--line) }
.track { position: relative; height: 14px; background: var(--line); margin-top: 20px }
.track div { position: absolute; height: 100% }
.rate { background: var(--blue) } .interval { border-bottom: 3px solid; margin-top: 3px }
"""


def page_html(
    name: str, verdict: tuple[bool, Report] | None, run: Report, rate: float, interval: tuple[float, float]
) -> str:
    title, gate, (low, high) = escape(visible(name)), "", interval
    if verdict:
        word = "passed" if verdict[0] else "failed"
        title, gate = f"{title}: gate {word}", f'<section class="{word}">{verdict[1].html()}</section>'
    bar = (
        f'<div class="track" role="img" aria-label="Pass rate {percent(rate)}, with its interval">'
        f'<div class="rate" style="width:{rate:.1%}"></div>'
        f'<div class="interval" style="left:{low:.1%};width:{high - low:.1%}"></div></div>'
    )
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        f'<meta name="viewport" content="width=device-width"><title>{title}</title><style>{_STYLE}</style>'
        f"</head><body><h1>{title}</h1>{gate}<section>{bar}{run.html()}</section></body></html>\n"
    )
