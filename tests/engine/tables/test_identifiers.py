import numpy as np
import pytest

from evorules.training.plan import plan_training
from evorules.training.request import TrainingRequest
from tests.engine.tables.samples import codes, read, read_cells, written
from tests.engine.training.datasets import trained


def different(seed, low, high, count):
    return low + np.random.default_rng(seed).choice(high - low, count, replace=False)


@pytest.mark.parametrize("name", ["Kundennummer", "N° client", "Nr klienta", "顧客番号"])
@pytest.mark.parametrize(("low", "high"), [(100_000, 1_000_000), (4_100_000, 4_160_000), (1, 1000)])
def test_whole_numbers_that_are_all_different_and_evenly_spread_are_left_out(name, low, high):
    dataset = read_cells(different(len(name), low, high, 600).tolist(), name)
    assert (dataset.profile.columns[0].left_out, codes(dataset)) == ("identifier", ["identifier"])


@pytest.mark.parametrize(
    ("name", "draw"),
    [
        ("Betrag", lambda rng: rng.lognormal(12.5, 0.3, 600)),
        ("Kwota", lambda rng: rng.normal(400_000, 60_000, 200)),
        ("Montant", lambda rng: rng.uniform(2_000, 900_000, 300)),
        ("Kaufpreis", lambda rng: different(0, 1000, 9000, 200) * 100),
        ("loan_amount", lambda rng: different(0, 100_000, 900_000, 600)),
    ],
)
def test_amounts_stay(name, draw):
    cells = draw(np.random.default_rng(0)).astype(int).tolist()
    assert read_cells(cells, name).profile.columns[0].left_out is None


@pytest.mark.parametrize("prefix", ["", "m"])
@pytest.mark.parametrize("cards", [300, 900])
def test_of_two_identifiers_that_repeat_one_is_the_group_and_the_other_a_category(prefix, cards):
    rng = np.random.default_rng(0)
    rows = [[f"{prefix}{rng.integers(1, 401)}", rng.integers(cards), at % 7, "ab"[at % 2]] for at in range(3000)]
    profile = read(written(rows, ["merchant_id", "card_id", "hour", "fraud"])).profile
    assert [(column.type, column.left_out) for column in profile.columns[:2]] == [
        ("category", None),
        ("number", "group"),
    ]
    assert [each.column for each in profile.warnings if "as the group" in each.message] == ["card_id"]
    plan = plan_training(TrainingRequest(target="fraud"), profile)
    assert (plan.group, plan.columns) == ("card_id", ("merchant_id", "hour"))
    for fields in ({"group": "hour"}, {"evaluation": {"kind": "none"}}, {"include": ["card_id"]}):
        warnings = plan_training(TrainingRequest(target="fraud", **fields), profile).warnings
        assert not any("as the group" in each.message for each in warnings)


CUSTOMERS = {
    "two ranges": np.append(different(0, 100_000, 130_000, 500), different(1, 700_000, 720_000, 300)),
    "from 41": different(2, 41, 59_970, 800),
    "several rows each": np.repeat(different(3, 400_000, 480_000, 200), 4),
}


@pytest.mark.parametrize("name", ["Kundennummer", "N° client", "klantnr", "asiakas"])
@pytest.mark.parametrize("numbers", CUSTOMERS.values(), ids=CUSTOMERS)
def test_customer_numbers_are_left_out_under_any_name(name, numbers):
    cells = np.random.default_rng(0).permutation(numbers).tolist()
    assert read_cells(cells, name).profile.columns[0].left_out == ("identifier" if len(set(cells)) > 200 else "group")


@pytest.mark.parametrize(
    ("name", "request_", "warns"),
    [("asiakas", {}, True), ("asiakas", {"include": ["asiakas"]}, False), ("income", {}, False)],
)
def test_a_rule_on_whole_numbers_that_never_repeat_gets_a_warning(name, request_, warns):
    numbers = np.random.default_rng(0).permutation(
        np.unique(np.random.default_rng(1).lognormal(13, 1, 800).astype(int))
    )
    table = {name: numbers, "risk": np.where(numbers > 600_000, "bad", "good")}
    model = trained(table, evaluation={"kind": "none"}, **request_)
    assert ("possible_identifier" in [each.code for each in model.warnings]) == warns


@pytest.mark.parametrize(
    ("name", "kind"), [("country_code", "category"), ("Postcode", "category"), ("lines_of_code", "number")]
)
def test_a_few_codes_are_a_category(name, kind):
    assert read_cells([31, 33, 44, 49, 1] * 20, name).profile.columns[0].type == kind
