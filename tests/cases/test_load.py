import csv
import datetime
import gzip
import io
import json

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from looplab import Case, LooplabError, load_cases

CLEAN = 'text,team\nCharged twice,billing\n"Café app, again",tech\n007,NA\nNone,account\n'
PAIRS = [("Charged twice", "billing"), ("Café app, again", "tech"), ("007", "NA"), ("None", "account")]
TEXTS, TEAMS = zip(*PAIRS, strict=True)
RECORDS = [{"Question": text, "ideal": team} for text, team in PAIRS]
LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)


def pairs(cases):
    return [(case.input, case.expected) for case in cases]


def separated(separator):
    return "".join(separator.join(row) + "\n" for row in [("text", "team"), *PAIRS])


def workbook(styles=(), merged=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for cell, style in styles:
            sheet[cell].number_format = style
        for cells in merged:
            sheet.merge_cells(cells)
    book.save(data := io.BytesIO())
    return data.getvalue()


SAME_CASES = {
    "clean.csv": CLEAN,
    "capitals.CSV": CLEAN.replace("text,team", "TEXT , Team "),
    "bom.csv": CLEAN.encode("utf-8-sig"),
    "windows.csv": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old-mac.csv": CLEAN.replace("\n", "\r"),
    "unicode-text.txt": separated("\t").encode("utf-16"),
    "semicolons.csv": separated(";"),
    "tabs.tsv": separated("\t"),
    "pipes.csv": separated("|"),
    "sep-line.csv": "sep=~\r\n" + separated("~"),
    "spaced.csv": 'text, team\nCharged twice, billing\n"Café app, again", "tech"\n007, NA\nNone, account',
    "title.csv": "Tickets, March; by team\n\n" + separated(";"),
    "title-that-is-a-usual-name.csv": "Query,\n,\n" + CLEAN,
    "export-details.csv": "Exported,2026-01-05\nBy,the desk\n" + CLEAN,
    "blank-rows.csv": "\n" + CLEAN.replace("\n", "\n,\n  \n"),
    "trailing-separator.csv": CLEAN.replace("\n", ",\n"),
    "lines.jsonl": LINES.replace("\n", "\r\n\r\n"),
    "mixed-keys.jsonl": LINES.replace("Question", "question", 1),
    "lines.json": LINES,
    "packed.jsonl.gz": gzip.compress(LINES.encode()),
    "packed.CSV.GZ": gzip.compress(CLEAN.encode("cp1252")),
    "array.json": json.dumps(RECORDS, indent=2),
    "wrapped.json": json.dumps({"prompt": "Route it", "cases": RECORDS}),
    "described.json": json.dumps({"description": "Tickets", "choices": TEAMS, "cases": RECORDS}),
    "lists.json": json.dumps({"text": TEXTS, "team": TEAMS}),
    "by-column.json": json.dumps({"text": dict(enumerate(TEXTS)), "team": dict(enumerate(TEAMS))}),
    "list.yaml": "".join(f"- text: {text}\r\n  team: {team}\r\n" for text, team in PAIRS),
    "book.xlsx": workbook(Notes=[["Read me"]], Cases=[["Tickets"], [], ["Text", "Team"], *PAIRS]),
}


@pytest.mark.parametrize("name", SAME_CASES)
def test_a_file_as_people_save_it_gives_the_same_cases(write, name):
    assert load_cases(write(name, SAME_CASES[name])) == [Case(*pair) for pair in PAIRS]


REFUSED = {
    "empty.csv": ("", "empty"),
    "header-only.csv": ("text,team\n", "no cases"),
    "unknown.csv": ("foo,bar\na,b\n", "'foo', 'bar'.*--input"),
    "a-label-is-no-header.csv": ("foo,bar\na,b\nc,question\nd,e\n", "'foo', 'bar'.*--input"),
    "two-labels-are-no-header.csv": ("a,b,c\nx,y,z\nx,question,team\nx,y,z\n", "'a', 'b', 'c'.*--input"),
    "a-gap-makes-no-header.csv": ("foo,bar\na,b\n\nc,question\nd,e\n", "'foo', 'bar'.*--input"),
    "two-inputs.csv": ("text,question,team\na,b,c\n", "'text', 'question'.*--input"),
    "two-answers.csv": ("text,label,answer\na,b,c\n", "'label', 'answer'.*--expected"),
    "same-column.csv": ("text,team,Team\na,b,c\n", "'Team' twice"),
    "same-id.csv": ("id,text,team\n1,a,b\n2,c,d\n1,e,f\n", "row 4 has the id '1', and so does row 2"),
    "long-row.csv": ("text,team\na,b\nhello, there,b\n", "row 3 has 3 cells"),
    "long-row-under-blank.csv": ("text,team,\nhello, there,b\n", "row 2 has 3 cells"),
    "open-quote.csv": (
        'text,team\n"two\nlines",b\n"open,b\nc,d\n',
        r"row 3 \(line 4\) has an unclosed quote",
    ),
    "open-quote-then-quotes.csv": ('text,team\n"open,b\n"c, d",e\n', "row 2 has an unclosed quote"),
    "joined.csv": (CLEAN + CLEAN, "row 6 repeats the header"),
    "no-inputs.csv": ("text,team\n,a\n", "empty in every row"),
    "fenced.csv": (f"```csv\n{CLEAN}```\n", "code fence"),
    "no-bom.csv": (CLEAN.encode("utf-16-le"), "UTF-16"),
    "stray-byte.csv": (CLEAN.encode() + "It\u2019s down,tech".encode("cp1252"), "line 6 has the byte 0x92"),
    "stray-after-a-bom.csv": ("text\n".encode("utf-8-sig") + b"caf\xe9", "line 2 has the byte 0xe9"),
    "stray-byte.jsonl": (b'"caf\xe9"\n' + '"café"'.encode(), "line 1 has the byte 0xe9"),
    "cut-short.csv.gz": (gzip.compress(CLEAN.encode())[:-9], "not a whole, readable .gz"),
    "not-packed.csv.gz": (CLEAN, "not a whole, readable .gz"),
    "folder.tar.gz": (CLEAN, "does not read .tar"),
    "broken.jsonl": (LINES + '{"question": "a",}\n', "line 5"),
    "missing.jsonl": (LINES + '{"ideal": "a"}\n', "line 5 has no 'Question'"),
    "same-key.jsonl": ('{"input": "a", "input": "b"}', "line 1.*'input' twice"),
    "numbers.json": ("[1, 2]", "item 1 is not an object"),
    "deep.json": ("[" * 200_000, "nested too deeply"),
    "two-lists.json": (json.dumps({"dev": RECORDS, "test": RECORDS}), "'dev', 'test'"),
    "not-a-book.xlsx": (CLEAN, "not a readable .xlsx"),
    "old.xls": (CLEAN, "Save it as"),
    "two-sheets.xlsx": (workbook(A=[["text"], ["a"]], B=[["text"], ["b"]]), "'A', 'B'.*--sheet"),
    "formula.xlsx": (workbook(A=[["text", "answer"], ["a", "=1+1"]]), "B2 is a formula"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_what_is_wrong_or_ambiguous_is_named(write, name):
    content, message = REFUSED[name]
    with pytest.raises(LooplabError, match=f"{name}: .*{message}"):
        load_cases(write(name, content))


def test_a_missing_file_or_column_is_named(write, tmp_path):
    with pytest.raises(LooplabError, match=r"nowhere\.csv: No such file"):
        load_cases(tmp_path / "nowhere.csv")
    with pytest.raises(LooplabError, match=r"no column 'lable'.*'text', 'team'"):
        load_cases(write("a.csv", CLEAN), expected="lable")


def test_named_columns_win_and_the_rest_is_meta(write):
    path = write("a.csv", "Report\nID,Frage,Antwort,Text,Sales Region\n007,a,b,c,north\n")
    [case] = load_cases(path, input="frage", expected="ANTWORT")
    assert case == Case("a", "b", id="007", meta={"Text": "c", "Sales Region": "north"})
    assert case.meta["sales_region"] == case.meta.get("SALES REGION") == "north"


def test_the_more_telling_name_is_the_expected_column(write):
    path = write("a.csv", "question,answer,ground_truth,category\nq,a,t,c\n")
    assert pairs(load_cases(path)) == [("q", "t")]
    assert pairs(load_cases(path, output="ground_truth")) == [("q", "a")]


def test_gaps_are_kept_and_noted(write):
    cases = load_cases(write("a.csv", "Title\ntext,team\na\n,b\n c ,d\n"))
    assert pairs(cases) == [("a", None), ("", "b"), (" c ", "d")]
    assert cases.notes == [
        "The header is row 2. Rows skipped above it: 1.",
        "1 case has no input value; it is row 4.",
        "1 case has no expected value; it is row 3.",
    ]


@pytest.mark.parametrize("text", ["caf\u00e9\xa0app", "cafe\u0301 app"])
def test_an_invisible_difference_is_kept_and_noted_and_changes_no_id(write, text):
    cases = load_cases(write("a.csv", f"text,team\n{text},a"))
    assert (cases[0].input, cases[0].id) == (text, Case("caf\u00e9 app").id)
    assert "row 2 holds a no-break space" in cases.notes[0]


def test_one_column_needs_no_expected_value(write):
    cases = load_cases(write("a.csv", "text\nhello; there\nquestion\n"))
    assert pairs(cases) == [("hello; there", None), ("question", None)]
    assert "--expected" in cases.notes[0]


def test_windows_1252_that_is_partly_valid_utf_8_by_luck_is_read(write):
    text = "Grüße, es macht „Spaß“"
    assert load_cases(write("a.csv", f'text\n"{text}"'.encode("cp1252")))[0].input == text


@pytest.mark.parametrize("good", ["é", "Привет, мир", "日本語です"])
def test_utf_8_is_never_garbled_for_the_sake_of_stray_bytes(write, good):
    with pytest.raises(LooplabError, match="line 3 has the byte 0xe9"):
        load_cases(write("a.tsv", f"text\tteam\n{good}\ta\n".encode() + "é è à\tb".encode("cp1252")))


def test_an_older_encoding_can_be_named(write):
    path = write("a.csv", "text,team\nПривет,a\n".encode("cp1251"))
    assert "--encoding" in load_cases(path).notes[0]
    assert load_cases(path, encoding="cp1251")[0].input == "Привет"
    for wrong in ("utf-8", "nonsense"):
        with pytest.raises(LooplabError, match=f"can't be read as {wrong}"):
            load_cases(path, encoding=wrong)


@pytest.mark.parametrize(
    ("content", "note"),
    [
        ("question,answer,reference\nq,a,r", "Took 'reference' as the expected column, not 'answer'"),
        (
            "question,expected thing,category\nq,a,c",
            "Took 'category' as the expected column, not 'expected thing'",
        ),
        ('text,team\n"a,billing\nb,tech\n12",tech\nd,tech', "row 2 holds lines that look like rows"),
        (
            "text,team\na,b\nc,#REF!",
            "1 case has a spreadsheet's error, such as #N/A, as the expected value; it is row 3",
        ),
        ("chat,role,message,label\n1,user,a,b", "--conversation"),
    ],
)
def test_a_reading_that_may_be_wrong_is_noted(write, content, note):
    assert note in " ".join(load_cases(write("a.csv", content)).notes)


def test_cells_of_a_workbook_read_as_they_were_typed(write):
    values = [7, 7, 4.5, 4.567, 0.25, 0.1 + 0.2, True, datetime.date(2026, 3, 1), "007"]
    styles = [("B3", "000"), ("B4", "0.00"), ("B5", "0.00"), ("B6", "0%")]
    book = workbook(styles, A=[["text", "answer"], *(["q", value] for value in values)], B=[["text"], ["b"]])
    assert [case.expected for case in load_cases(write("a.xlsx", book), sheet="a")] == [
        *("7", "007", "4.50", "4.567", "25%", "0.3", "TRUE", "2026-03-01", "007")
    ]


@pytest.mark.parametrize(
    ("value", "style", "shown"),
    [
        (15, r"0\%", "15%"),
        (15, '0" %"', "15%"),
        (0.15, "0.00%_)", "15%"),
        (-0.15, "0%;[Red](0%)", "-15%"),
        (0.15, '0% "off"', "15%"),
        (15, "0_%", "15"),
        (4.5, "0.00_);[Red](0.00)", "4.50"),
    ],
)
def test_only_a_real_percent_style_scales_a_number(write, value, style, shown):
    book = workbook([("B2", style)], A=[["text", "answer"], ["q", value]])
    assert load_cases(write("a.xlsx", book))[0].expected == shown


def test_an_error_in_a_workbook_is_no_answer(write):
    cases = load_cases(
        write("a.xlsx", workbook(A=[["text", "answer"], ["a", "#N/A"], ["b", "#REF!"], ["c", "#1"]]))
    )
    assert pairs(cases) == [("a", None), ("b", None), ("c", "#1")]
    assert "The first is B2, #N/A" in cases.notes[0]


def test_a_label_merged_over_rows_reaches_each(write):
    rows = [["Tickets"], [], ["text", "team"], ["a", "tech"], ["b"], [], ["c"], ["d"], ["e", "billing"], []]
    book = workbook(merged=["A1:B2", "B4:B7", "A9:A10", "B9:B10"], A=rows)
    assert pairs(load_cases(write("a.xlsx", book))) == [
        *(("a", "tech"), ("b", "tech"), ("c", "tech"), ("d", None), ("e", "billing"))
    ]


def test_a_backslash_escapes_a_quote_only_where_the_file_makes_no_sense_otherwise(write):
    spark = ["input|expected", r'"Is the \"dawn\" ferry full?"|C:\new', r'"5\", or a\\b|c"|""']
    assert pairs(load_cases(write("a.csv", "\n".join(spark)))) == [
        ('Is the "dawn" ferry full?', r"C:\new"),
        (r'5", or a\b|c', None),
    ]
    assert pairs(load_cases(write("b.csv", r"input,expected" + "\n" + r'"C:\","a\\b"'))) == [
        ("C:\\", r"a\\b")
    ]


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize(
    "text", ['He said "hi"', '"Hi", he said|wrote', '5"', r'"C:\new"', '{"a": "b", "c": 1}']
)
def test_quotes_after_a_backslash_are_read_in_quoted_and_unquoted_cells(write, quoting, separator, text):
    rows = [(text, "tech"), ("a, b; c|d", "billing")]
    writer = csv.writer(
        file := io.StringIO(), delimiter=separator, quoting=quoting, escapechar="\\", doublequote=False
    )
    writer.writerows([("text", "team"), *rows])
    assert pairs(load_cases(write("a.csv", file.getvalue()))) == rows


def test_a_backslash_in_a_cell_of_json_is_kept(write):
    cell = json.dumps({"said": 'a "b"'})
    assert load_cases(write("a.tsv", f"input\tlabel\n{cell}\tx"))[0].input == cell


def test_json_values_keep_their_types_and_a_chat_may_sit_in_a_cell(write):
    chat = [{"role": "user", "content": "Hi"}]
    lines = json.dumps({"messages": chat, "expected": 0}) + '\n{"messages": "a", "expected": NaN}'
    assert pairs(load_cases(write("a.jsonl", lines))) == [(chat, 0), ("a", None)]
    assert load_cases(write("a.tsv", f"input\tlabel\n{chat}\tx"))[0].input == chat
    cell = json.dumps(chat).replace('"', '""')
    assert pairs(load_cases(write("a.csv", f'input,label\n"{cell}",x\n[1],y'))) == [(chat, "x"), ("[1]", "y")]


TURNS = """chat,turn,Speaker,message,label,plan,at
A,10,Agent,Hello,,plus,9:01
B,1,user,Help,tech,,9:02
A,2,Customer,Hi,billing,plus,9:00
"""


def test_turns_are_grouped_into_conversations(write):
    first, second = load_cases(write("a.csv", TURNS), conversation="chat")
    chat = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
    assert first == Case(chat, "billing", id="A", meta={"plan": "plus", "at": ["9:00", "9:01"]})
    assert (second.id, second.expected) == ("B", "tech")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("Speaker", "x", "needs a 'role' column"),
        ("Hello,,", "Hello,tech,", "row 4 and row 2 give one conversation different"),
        ("B,1", ",1", "row 3 has nothing in 'chat'"),
        ("A,10", "A,x", "row 2 needs a number"),
    ],
)
def test_a_conversation_that_cannot_be_grouped_is_refused(write, old, new, message):
    with pytest.raises(LooplabError, match=message):
        load_cases(write("a.csv", TURNS.replace(old, new)), conversation="chat")


def test_repeated_inputs_are_kept_with_ids_that_ignore_the_order_of_rows(write):
    rows = ["same,a", "other,a", "same,b", "same,b"]
    forward, backward = (load_cases(write("a.csv", "\n".join(["text,team", *r]))) for r in (rows, rows[::-1]))
    assert len({case.id for case in forward}) == 4
    assert set(forward) == set(backward)


def test_an_id_ignores_unicode_form_outer_space_and_key_order():
    assert Case("caf\u00e9").id == Case(" cafe\u0301\n").id != Case("cafe").id
    assert Case({"a": 1, "b": 2}).id == Case({"b": 2, "a": 1}).id


CELL = st.text(st.sampled_from("aé字 ,;\t|\"'\n\\=0"), max_size=12).map(lambda text: text + "x")


@given(
    st.lists(st.tuples(CELL, CELL), min_size=1, max_size=6),
    st.sampled_from(",;\t|"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_whatever_a_csv_writer_wrote_is_read_back(tmp_path_factory, rows, separator, encoding):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=separator).writerows([("text", "team"), *rows])
    assert pairs(load_cases(path)) == rows


def test_banking77_is_read_as_it_is(public_data):
    path = public_data / "banking77/test.csv"
    with path.open(encoding="utf-8") as file:
        rows = [(row["text"], row["category"]) for row in csv.DictReader(file)]
    assert len(rows) == 3080
    assert pairs(load_cases(path)) == rows
