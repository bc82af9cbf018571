import csv
import io

import pytest
from bs4 import BeautifulSoup
from markupsafe import Markup
from support import run_passing

from looplab import Case, LooplabError, compare, evaluate, plot_cases, plot_confusion, plot_progress
from looplab.datatypes import inert
from looplab.display.markup import fields, tag
from looplab.display.report import Report
from looplab.display.words import dollars, percent

MARKUP = "<script>alert(1)</script> $5 or $6"


def test_markup_stays_text_in_html():
    before = evaluate(str, [Case(MARKUP, MARKUP)], name=MARKUP)
    after = evaluate(lambda text: text + "<img src=x>", before.cases, name=MARKUP)
    for shown in (after, after.failures, compare(before, after)):
        page = BeautifulSoup(shown._repr_html_(), "html.parser")
        assert not page.find(["script", "img"])
        assert MARKUP + "<img src=x>" in page.get_text()
        assert "mathjax_ignore" in page.div["class"]


def test_a_tag_escapes_its_text_and_attributes_and_keeps_other_tags():
    html = tag("p", MARKUP, tag("br"), "\x1b", title='" onclick="x', hidden=True, class_="")
    paragraph = BeautifulSoup(html, "html.parser").p
    assert paragraph.attrs == {"title": '" onclick="x', "hidden": ""}
    assert ([child.name for child in paragraph.find_all()], paragraph.text) == (["br"], MARKUP + "\\x1b")


def test_an_output_that_a_template_engine_marked_safe_stays_text():
    output = Markup(MARKUP)
    for html in (
        Report(output, [output], [output], [[output]], output).html(),
        str(fields([(output, output)])),
    ):
        assert type(html) is str  # Adding Markup to a user's own HTML would escape theirs.
        assert "<script" not in html and "&lt;script" in html


def test_control_codes_stay_text_in_the_terminal():
    text = repr(evaluate(lambda _: "\x1b[2J\u202e\ud83d\nnext", [Case("a", "b")], name="\x07"))
    assert "\\x1b[2J\\u202e\\ud83d next" in text
    assert all(line.isprintable() for line in text.splitlines())


def test_a_large_run_shows_small():
    run = evaluate(lambda _: "x" * 5000, [Case(number, "y") for number in range(2000)])
    assert len(run._repr_html_()) < 12_000
    assert len(repr(run).splitlines()) < 20
    assert "The first 10 of 2,000" in repr(run)


def test_formulas_stay_text_in_a_spreadsheet(tmp_path):
    texts = ["=SUM(A1)", " @x", "+a", "-1+2", "-5", "a;=1"]
    evaluate(str, [Case(text, "é", meta={"=h": ""}) for text in texts]).to_csv(tmp_path / "out.csv")
    rows = list(csv.DictReader(io.StringIO((tmp_path / "out.csv").read_text(encoding="utf-8-sig"))))
    assert [row["output"] for row in rows] == ["'=SUM(A1)", "' @x", "'+a", "'-1+2", "-5", "a;=1"]
    assert "'=h" in rows[0]


@pytest.mark.parametrize("plot", [plot_progress, plot_cases, plot_confusion])
def test_dollars_stay_text_in_a_chart(plot):
    broken_maths = r"$5 \oops{ or $6"
    chart = plot([evaluate(str, [Case(broken_maths, "x")], name=r"$\x$")], title=broken_maths)
    assert chart._repr_png_().startswith(b"\x89PNG")


def test_the_progress_chart_draws_each_rate_and_interval():
    runs = [run_passing(range(passed), 10, name) for name, passed in (("v1", 6), ("v2", 10))]
    chart = plot_progress(runs)
    assert [bar.get_height() for bar in chart.axes[0].patches] == [0.6, 1.0]
    assert [tuple(line.get_ydata()) for line in chart.axes[0].lines] == [run.interval for run in runs]
    assert repr(chart) == "Chart: The pass rate rose from 60% to 100%\n60% | 100%"


def test_the_grid_marks_what_turned_and_stays_small():
    chart = plot_cases([run_passing([0, 98], 100), run_passing([0, 99], 100)])
    assert repr(chart).startswith("Chart: The changes fixed 1 case and broke 1\n✓ | ✗ broke | ✗ | ✓ fixed")
    assert len(chart.axes[0].get_yticks()) == 40


def test_the_grid_wraps_a_long_name():
    chart = plot_cases([run_passing([0], 2, name="v3 (invoice keyword)")])
    assert chart.axes[0].get_xticklabels()[0].get_text() == "v3 (invoice\nkeyword)"


def test_a_chart_of_nothing_is_refused():
    with pytest.raises(LooplabError, match="list of runs"):
        plot_progress([])


def test_rounding_never_claims_all_or_nothing():
    assert [percent(rate) for rate in (0, 0.001, 0.5, 0.9996, 1)] == ["0%", "0.1%", "50%", "99.96%", "100%"]


@pytest.mark.parametrize(
    ("amount", "shown"),
    [
        (0, "$0.00"),
        (2e-8, "$0.00000002"),
        (4.49e-7, "$0.00000045"),
        (0.012345, "$0.012345"),
        (0.09999999, "$0.10"),
        (1200, "$1,200.00"),
    ],
)
def test_a_cost_keeps_its_digits_however_small(amount, shown):
    assert dollars(amount) == shown


def test_the_confusion_matrix_gathers_what_is_not_a_label():
    rows = [("a", "a"), (" A", "a"), ("a", "b"), ("a", "b"), ("I am sorry $1 $2", "b")]
    chart = plot_confusion(evaluate(str, [Case(*row) for row in rows], name="v"))
    assert repr(chart) == "Chart: v's most common mistake is a for b (2 cases)\n2 | 2 | 1"
    assert [tick.get_text() for tick in chart.axes[0].get_xticklabels()] == ["a", "b", "(other)"]


def test_a_signed_amount_is_not_taken_for_a_formula():
    assert [inert(text) for text in ("-5 °C", "+44 20", "-2+cmd|x", "-1*SUM(A1)")] == [
        "-5 °C",
        "+44 20",
        "'-2+cmd|x",
        "'-1*SUM(A1)",
    ]
