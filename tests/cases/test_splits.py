import pytest
from hypothesis import given
from hypothesis import strategies as st

from looplab import Case, LooplabError, evaluate, find_duplicates, find_leaks, split_cases

CASES = [Case(f"ticket {number}", meta={"customer": number // 5}) for number in range(2000)]


def test_the_share_is_near_the_one_asked_for_and_the_seed_matters():
    dev, test = split_cases(CASES, test=0.3)
    assert len(test) == pytest.approx(600, abs=60)
    assert sorted(dev + test, key=CASES.index) == CASES
    assert split_cases(CASES, test=0.3, seed=1)[1] != test


def test_sides_are_the_same_on_every_machine_and_in_every_release():
    assert [case.id for case in split_cases([Case("a", id=f"T{n}") for n in range(8)])[1]] == [
        "T0",
        "T1",
        "T4",
        "T5",
        "T6",
    ]


@given(st.lists(st.sampled_from(CASES[:40]), unique=True))
def test_adding_or_reordering_cases_moves_none(some):
    assert set(split_cases(some)[1]) == set(some) & set(split_cases(CASES[:40])[1])


def test_repeated_inputs_and_groups_stay_on_one_side():
    repeated = evaluate(str, CASES[:50] * 3, scorers=[bool], save=False).cases
    dev, test = ({case.input for case in side} for side in split_cases(repeated))
    assert dev and test and not dev & test
    dev, test = ({case.meta["customer"] for case in side} for side in split_cases(CASES, by="customer"))
    assert dev and test and not dev & test


def test_a_group_is_one_however_it_is_spelled_and_a_blank_is_no_group():
    for seed in range(8):
        spelled = [Case(name, meta={"firm": name}) for name in ("Acme", "acme", " ACME ")]
        assert [] in split_cases(spelled, by="firm", seed=seed)
    assert all(split_cases([Case(number, meta={"firm": ""}) for number in range(40)], by="firm"))


@pytest.mark.parametrize("options", [{"test": 30}, {"by": "plan"}])
def test_a_bad_split_is_refused(options):
    with pytest.raises(LooplabError):
        split_cases(CASES, **options)


def test_retyped_copies_are_found_in_any_script():
    seen = [
        Case("Where is my parcel?"),
        Case("我的包裹到现在还没有送到家里"),
        Case("password not accepted"),
        Case("?"),
    ]
    new = [
        "pasword not acepted",
        "WHERE IS MY PARCEL",
        "我的包裹到现在还没有送到家",
        "Where is my invoice?",
        "",
    ]
    leaks = find_leaks(seen, map(Case, new))
    assert [(leak.case.input, seen.index(leak.twin)) for leak in leaks] == [
        (new[1], 0),
        (new[2], 1),
        (new[0], 2),
    ]
    assert leaks[0].similarity == 1


def test_duplicates_within_a_set_point_to_the_first_of_their_group():
    texts = ["password not accepted", "Where is my parcel?", "pasword not acepted", "WHERE IS MY PARCEL"]
    cases = [Case(text) for text in [*texts, "Where is my invoice?", texts[1]]]
    found = find_duplicates(iter(cases))
    assert [(copy.case, copy.twin) for copy in found] == [
        (cases[3], cases[1]),
        (cases[5], cases[1]),
        (cases[2], cases[0]),
    ]
    assert len(find_duplicates(cases, threshold=1)) == 2
    assert find_duplicates([]) == []
    with pytest.raises(LooplabError, match="threshold must be above 0"):
        find_duplicates(cases, threshold=60)


def test_a_case_that_is_only_like_a_duplicate_is_kept():
    first, middle, last = map(Case, ["one two three four", "one two three four five", "two three four fives"])
    assert find_leaks([middle], [last]) and not find_leaks([first], [last])
    assert [copy.case for copy in find_duplicates([first, middle, last])] == [middle]
