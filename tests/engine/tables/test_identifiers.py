import numpy as np
import pytest

from evorules.training.plan import plan_training
from evorules.training.request import TrainingRequest
from tests.engine.tables.samples import codes, read, read_cells, written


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
