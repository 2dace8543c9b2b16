"""Rules as text read back."""

import re

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from evorules import read_rules
from evorules.errors import InputError, LimitError
from evorules.rules.rule_set import RuleSet
from evorules.rules.tidying import tidy
from evorules.scoring.typical import without_fills
from evorules.training.request import TrainingRequest
from tests.engine.rules.samples import credit, loans, when
from tests.engine.scoring.strategies import decided_rule_sets
from tests.engine.training import datasets

OUR_WORDS = [
    *("if", "Then", "a and b", "OR", "in the band", "Missing", "present", "not", "is missing", "x as y", "they are"),
    *("The answer", "The score starts at 3", "Of a", "no rule matches", "a later one", "code", "reason", "whatever"),
    *("the", "from", "over", "x less y", "bad -2", "bad +2", "grade 2", "1e5", "1E5", "-3", "2.", ".5", "a #b", "5%"),
    *("again every 5", "Scores start", "There", "x - 1", "a\\", "\u201cq\u201d", "\r\n", "inf", "\u0130f"),
]


@st.composite
def models(draw):
    """Valid and tidy, as a stored one is, and with our own words among its names."""
    try:
        rule_set = tidy(draw(decided_rule_sets()))[0]
    except InputError:
        assume(False)
    worded = {name: own for name, own in rule_set.column_wording.items() if own.code or own.reason}
    rule_set = rule_set.replace(
        column_wording=worded, costs=rule_set.costs if any(rule_set.cost_thousandths()) else None
    )
    names = sorted({*rule_set.texts()} - {"?", "NA", "n/a"})
    new = [word for word in draw(st.permutations(OUR_WORDS))[: draw(st.integers(0, 6))] if word.strip()]
    swaps = dict(zip(draw(st.permutations(names)), new, strict=False))
    own = {"missing", "label", "score", "order", "hour", "days"}  # they are keys or ops of the JSON too

    def renamed(part):
        if isinstance(part, dict):
            return {renamed(key): renamed(value) for key, value in part.items()}
        if isinstance(part, list):
            return [renamed(each) for each in part]
        return swaps.get(part, part) if isinstance(part, str) and part not in own else part

    try:
        return RuleSet.from_dict(renamed(rule_set.to_dict()))
    except InputError:
        assume(False)


def only_columns(rule_set):
    columns = without_fills(rule_set, rule_set.fills).columns
    return RuleSet(policy="majority", target="?", labels=rule_set.labels, columns=columns, rules=())


@settings(max_examples=150)
@given(models())
def test_a_model_reads_back_as_itself(rule_set):
    assert read_rules(str(rule_set), rule_set) == rule_set


@settings(max_examples=150)
@given(models())
def test_the_text_alone_holds_all_that_it_shows(rule_set):
    leads = rule_set.scale.band_leads if rule_set.scale else ()
    assume(len(set(leads)) == len(leads) and not rule_set.labels_ignore_bands)
    bare = rule_set.model_copy(update={"means": ()})
    read = read_rules(str(bare), only_columns(bare))
    assert str(read).partition("The risk at each")[0] == str(bare).partition("The risk at each")[0]
    assert [rule.conditions[0].test for rule in read.rules] == [rule.conditions[0].test for rule in bare.rules]


@settings(max_examples=400)
@given(st.data())
def test_a_damaged_text_gives_a_rule_set_or_a_message(data):
    rule_set = data.draw(st.sampled_from([loans(), credit(), credit(labels=["good", "bad", "late"], costs={"bad": 2})]))
    words = re.findall(r"\w+|\W", str(rule_set))
    others = st.sampled_from([*words, *OUR_WORDS, "1e999", "0", "9" * 400, '"', "\\", "\x00", '"\\ud800"']) | st.text()
    for _ in range(data.draw(st.integers(1, 3))):
        at = data.draw(st.integers(0, len(words) - 1))
        words[at : at + data.draw(st.integers(0, 3))] = [data.draw(others)]
    try:
        assert isinstance(read_rules("".join(words), rule_set), RuleSet)
    except InputError as error:
        assert re.match(r"Line \d+, character \d+: ", error.fact)  # noqa: PT017


def conditions_of(line):
    return [
        each.model_dump(exclude_defaults=True, mode="json") for each in read_rules(line, credit()).rules[0].conditions
    ]


@pytest.mark.parametrize(
    ("typed", "conditions"),
    [
        ("months>=24", [when("months", ">=", 24)]),
        ("24 \u2264 months", [when("months", ">=", 24)]),
        ("1 <= months < 5", [when("months", ">=", 1), when("months", "<", 5)]),
        ("months = 12", [when("months", ">=", 12), when("months", "<=", 12)]),
        ("purpose == 'TV'\n  aNd months Is Not Missing", [when("purpose", "in", ["tv"]), when("months", "present")]),
        ("(purpose = car or purpose = tv or missing)", [when("purpose", "in", ["car", "tv"], or_missing=True)]),
        ("(months <= 1 or months > 4)", [when("months", "within", [[None, 1], [4, None]])]),
    ],
)
def test_conditions_are_read_as_people_type_them(typed, conditions):
    assert conditions_of(f"if {typed} then BAD 2  # a comment\r\n") == conditions


def test_steps_take_one_phrase():
    line = "IF months > 10 THEN bad +0.19, and again every 5 up to 50"
    assert conditions_of(line) == [when("months", ">", 10, step=5, last=50)]
    assert line in str(read_rules(line, credit()))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("IF months > 1 THEN bad +1\nIF month > 2 THEN bad +1", "Line 2, character 4: .* Did you mean 'months'"),
        ("IF purpose = cars THEN bad +1", "Line 1, character 14: .* Did you mean 'car'"),
        ("IF months > ten THEN bad +1", "Line 1, character 13: 'ten' is not a number"),
        ("IF months > 1,500 THEN bad +1", "Line 1, character 14: ',500 THEN"),
        ("IF months > 1 OR purpose = tv THEN bad +1", "Line 1, character 15: 'OR purpose"),
        ("IF months > 1 THEN", "Line 1, character 19: The line ends too soon. Expected a name"),
        ("IF months > 1 THEN awful +1", "Line 1, character 20: There is no label 'awful'"),
        ("IF months > 1 THEN bad -1", "Line 1, character 24: A rule for 'bad' has points above 0"),
        ("IF months > 1 THEN bad", "Line 1, character 20: This rule needs its points"),
        ("IF months > 1 THEN bad +900, and again every 1 up to 5", "Line 1, character 20: rule r2: over all its steps"),
        ("IF purpose > 1 THEN bad +1", "Line 1, character 4: 'purpose' holds categories"),
        ("\nIF months > 5 AND months < 2 THEN bad +1", "Line 2, character 4: Rule r2 can never match"),
        ("IF months > 1 THEN bad +1, and again every 1 up to 99", "Line 1, character 4: there may be at most 10"),
    ],
)
def test_a_mistake_is_named_by_line_and_place(text, message):
    with pytest.raises(InputError, match=message):
        read_rules(text, credit())


def test_too_many_rules_are_refused_before_any_is_parsed():
    with pytest.raises(LimitError, match="5,000 rules"):
        read_rules("IF ? THEN ?\n" * 5000, credit())


def test_a_few_lines_keep_the_parents_policy_and_a_whole_text_says_all():
    parent = loans()
    short = read_rules("IF age > 30 THEN good +10", parent)
    assert [(rule.id, rule.points) for rule in short.rules] == [("r3", 10)]
    assert (short.overrides, short.bands, short.base_points) == (parent.overrides, parent.bands, 600)
    assert read_rules(re.sub("k1 .*\n", "", str(parent)), parent).overrides == ()


def test_a_score_in_a_sentence_can_be_changed():
    moved = read_rules(str(loans()).replace("518", "500"), loans())
    assert (moved.bands[-1].score, moved.scale.least_flagged) == (500, -500)
    with pytest.raises(InputError, match="inside the first or the last band"):
        read_rules(str(loans()).replace("518, and otherwise", "500, and otherwise"), loans())


def test_a_dataset_gives_the_columns_their_fills_and_the_target():
    profile = datasets.dataset(datasets.loans()).profile
    read = read_rules("IF income / months < 300 AND purpose = tv THEN bad", profile=profile)
    assert (read.target, read.policy, read.fallback) == ("risk", "first_match", "good")
    assert [feature.op for feature in read.features] == ["ratio"]
    assert read.fills.keys() == {"income", "months", "purpose"}


def test_a_request_takes_lines_for_its_start_and_its_overrides():
    request = TrainingRequest(
        target="risk",
        start_from="long: IF months > 30 THEN bad (code D1)\nIF income / months < 300 THEN bad",
        locked="all",
        overrides=["IF months < 8 AND income >= 1500 THEN good", "IF income - months < 0 THEN bad"],
        evaluation={"kind": "none"},
    )
    model = datasets.train(datasets.dataset(datasets.loans()), request).rule_set
    assert {"long": "D1", "r2": None}.items() <= {rule.id: rule.code for rule in model.rules}.items()
    assert [(each.id, each.label, each.missing) for each in model.overrides] == [
        ("k1", "good", "refuse"),
        ("k2", "bad", "refuse"),
    ]
