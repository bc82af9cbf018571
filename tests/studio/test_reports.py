"""The web pages of a run, a comparison and a ranking, as somebody who was sent one opens it."""

from pathlib import Path

import pytest
from clicking import expect

from looplab import Case, compare, evaluate, rank, traced

PLANTED = "<script>window.planted=1</script><img src=x onerror='window.planted=1'>"
CASES = [
    Case(f"order {n} {PLANTED}", "found", meta={"channel": ["chat", PLANTED[:34]][n % 2]}) for n in range(30)
]


def finding(most):
    @traced(kind="tool")
    def look_up(question):
        return "found" if int(question.split()[1]) < most else f"nothing {PLANTED}"

    return evaluate(look_up, CASES, name=f"finds {most}", tags={"prompt": most})


@pytest.mark.parametrize(
    ("make", "sentence"),
    [
        (lambda: finding(27), "finds 27 passes 90% of 30 cases."),
        (lambda: compare(finding(27), finding(15)), "finds 15 is worse than finds 27"),
        (lambda: rank(map(finding, [15, 27, 25])), "Its lead over finds 25 could be luck"),
    ],
    ids=["run", "comparison", "ranking"],
)
def test_a_page_gives_its_verdict_chart_and_slices_and_opens_a_failure(page, make, sentence):
    make().to_html("report.html")
    page.set_content(Path("report.html").read_text(encoding="utf-8"))
    expect(page.locator(".verdict")).to_contain_text(sentence)
    assert page.locator("img").evaluate("chart => chart.naturalWidth") > 1000
    expect(page.get_by_text("by channel")).to_be_visible()
    step = page.locator(".ll-call").first
    expect(step).to_be_hidden()
    page.locator("summary").first.click()
    expect(step).to_be_visible()
    expect(step).to_contain_text("look_up")
    expect(step).to_contain_text(f"nothing {PLANTED}")
    expect(page.locator("img")).to_have_css("filter", "none")
    page.emulate_media(color_scheme="dark")
    expect(page.locator("img")).to_have_css("filter", "invert(0.93) hue-rotate(180deg)")
