import shutil

import pytest
from support import ROOT, python

RATES = "v1 pass rate 60%\nv2 pass rate 80%\nv3 pass rate 100%\n"
CLEAN = (ROOT / "data/cases.csv").read_text(encoding="utf-8")
# One more ticket that every version passes: 7, 9 and 11 of 11.
RATES_WITH_ONE_MORE = "v1 pass rate 64%\nv2 pass rate 82%\nv3 pass rate 100%\n"
ONE_MORE = CLEAN + '"REFUND my café order, please", Billing \n'


@pytest.fixture
def front_door(tmp_path, write):
    def run_on(content):
        (tmp_path / "src").mkdir()
        for name in ("evals.py", "cases.py"):
            shutil.copy(ROOT / "src" / name, tmp_path / "src")
        if content is not None:
            write("data/cases.csv", content)
        return python("-S", tmp_path / "src/evals.py")

    return run_on


def test_prints_the_three_rates_from_any_folder_with_nothing_installed(tmp_path):
    assert python("-S", ROOT / "src/evals.py", cwd=tmp_path).stdout == RATES


def test_the_short_is_seven_lines(tmp_path):
    assert len((ROOT / "short/loop.py").read_text(encoding="utf-8").splitlines()) == 7
    assert python("-S", ROOT / "short/loop.py", cwd=tmp_path).stdout == "60% pass\n80% pass\n100% pass\n"


@pytest.mark.parametrize(
    "content",
    [
        ONE_MORE,
        ONE_MORE.encode("utf-8-sig"),
        ONE_MORE.replace("\n", "\r\n").encode("cp1252"),
        ONE_MORE.replace("\n", "\r"),
        ONE_MORE.replace(" ", "\xa0"),
        ONE_MORE.replace(",", ";"),
        ONE_MORE.replace(",", "\t"),
        "sep=;\n" + ONE_MORE.replace(",", ";"),
        ONE_MORE.replace("\n", "\n,\n\n"),
        ONE_MORE.replace("text,team", '"Text", "TEAM "'),
        "Our tickets,\n,\n" + ONE_MORE,
        ONE_MORE.replace("text,team", "text,team,note"),
    ],
    ids=range(12),
)
def test_a_ticket_added_in_a_spreadsheet_counts(front_door, content):
    assert front_door(content).stdout == RATES_WITH_ONE_MORE


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (None, "No such file"),
        ("", "no header"),
        (CLEAN.encode("utf-16"), "CSV UTF-8"),
        ("text,team\n", "no tickets"),
        (CLEAN + "no team here\n", "line 12"),
        (CLEAN + "hello, there,billing\n", "line 12"),
        (CLEAN + '"never closed,billing\n', "quote"),
    ],
    ids=range(7),
)
def test_what_cannot_be_read_gets_one_line(front_door, content, reason):
    done = front_door(content)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (1, "", 1)
    assert reason in done.stderr


def test_the_front_door_is_not_importable_from_elsewhere(tmp_path):
    found = "from importlib.util import find_spec; print(find_spec('cases'), find_spec('evals'))"
    assert python("-c", found, cwd=tmp_path).stdout == "None None\n"
