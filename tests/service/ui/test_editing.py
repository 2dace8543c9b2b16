"""The rule editor."""

import pytest
from playwright.sync_api import expect

from tests.engine.rules.samples import loans_json
from tests.harness.api import RULE_SET, answer
from tests.service.ui.rule_sets import EVERY_OP, voting
from tests.service.ui.steps import complains, follow, id_in, refuses, says, submit, unfold


def saved(page, api):
    submit(page, "Save as a new model")
    return answer(api.get(f"/v1/models/{id_in(page)}"))["rule_set"]


@pytest.mark.parametrize("rule_set", [EVERY_OP, loans_json()])
def test_opening_and_closing_a_rule_changes_nothing(page, api, rule_set):
    page.goto(f"/models/{api.import_model(rule_set)['id']}/edit")
    for rule in rule_set["rules"]:
        submit(page, f"Edit {rule['id']}")
    submit(page, "Save as a new model")
    complains(page, "Nothing has changed yet")


def test_a_new_rule_may_test_a_column_that_the_model_did_not_use(page, api, scorecard):
    without = {**RULE_SET, "rules": []}
    page.goto(f"/models/{api.import_model(without, parent_id=scorecard['id'])['id']}/edit")
    submit(page, "Add a rule")
    for column in ("months", "purpose", "income"):
        page.get_by_role("combobox", name="condition, on").select_option(label=column)
        submit(page, "Add the condition")
    submit(page, "Remove condition 1")
    page.get_by_role("checkbox", name="tv").check()
    page.get_by_label("Test of income").select_option("within")
    page.get_by_label("and at most").fill("2000")
    submit(page, "Add a range")
    page.get_by_label("or above").fill("8000.5")
    page.get_by_role("group", name="Condition 2").get_by_label("or is missing").check()
    page.get_by_label("Points", exact=True).fill("0.25")
    unfold(page, "Starting scores")
    page.get_by_label("Points to start with").fill("1")

    rule_set = saved(page, api)
    conditions = [
        {"column": "purpose", "op": "in", "value": ["tv"]},
        {"column": "income", "op": "within", "value": [[None, 2000], [8000.5, None]], "or_missing": True},
    ]
    assert rule_set["rules"] == [{"id": "r1", "label": "bad", "weight": 0.25, "conditions": conditions}]
    assert rule_set["base"]["bad"] - rule_set["base"]["good"] == pytest.approx(1)


def test_points_and_steps_are_edited_and_the_policy_is_kept(page, api):
    original = api.import_model(loans_json())
    page.goto(f"/models/{original['id']}/edit")
    says(page, "amount / income is above 4, and again every 2 up to 10")
    expect(page.locator("#kept")).to_contain_text("Under 18")
    submit(page, "Edit r1")
    page.get_by_label("Last threshold").fill("2")
    submit(page, "Done")
    refuses(page, "Last threshold", "This must be above 4.")
    page.get_by_label("Last threshold").fill("8")
    page.get_by_label("Points", exact=True).fill("2.5")
    submit(page, "Done")
    refuses(page, "Points", "a whole number")
    page.get_by_label("Points", exact=True).fill("10")
    unfold(page, "Starting scores")
    page.get_by_label("Points to start with").fill("590")

    before, after = original["rule_set"], saved(page, api)
    [condition] = before["rules"][0]["conditions"]
    changed = {"label": "good", "points": 10, "weight": 0.347, "conditions": [{**condition, "last": 8}]}
    assert after["rules"] == [before["rules"][0] | changed, before["rules"][1]]
    assert [field for field in before if before[field] != after[field]] == ["base", "base_points", "rules"]
    assert (
        api.predict(id_in(page), {"age": 30, "amount": 9, "income": 1, "purpose": "tv"})["predictions"][0]["score"]
        == 620
    )


def test_a_condition_may_test_a_new_feature(page, api):
    rows = "".join(
        f"{13 + row % 9}/03/2024 {row % 24:02}:00,{row % 7},{row % 5},{'ab'[row % 7 > 3]}\n" for row in range(70)
    )
    dataset = api.upload(f"at,debt,pay,grade\n{rows}".encode())
    model = api.model_of(api.submit(dataset, {"evaluation": {"kind": "none"}}, "grade"))
    page.goto(f"/models/{model['id']}/edit")
    submit(page, "Add a rule")
    unfold(page, "A condition on a ratio")
    page.get_by_label("Column A").select_option(label="at")
    submit(page, "Add it as a condition")
    refuses(page, "Column A", "Choose a column of numbers.")
    page.get_by_label("Work out").select_option(label="hour of A")
    submit(page, "Add it as a condition")
    page.get_by_label("Threshold of hour of at").fill("20")
    page.get_by_label("Work out").select_option(label="A / B")
    page.get_by_label("Column A").select_option(label="debt")
    page.get_by_label("Column B").select_option(label="pay")
    submit(page, "Add it as a condition")
    page.get_by_label("Threshold of debt / pay").fill("2")
    submit(page, "Done")

    added = saved(page, api)["rules"][-1]["id"]
    records = [{"at": f"02/03/2024 {hour}:30", "debt": debt, "pay": 1} for hour, debt in ((21, 3), (20, 3), (21, 2))]
    assert [added in each["rules"] for each in api.predict(id_in(page), *records)["predictions"]] == [
        True,
        False,
        False,
    ]
    follow(page, "Try a record")
    submit(page, "Take the first row of the dataset")
    expect(page.get_by_label("at", exact=True)).to_have_value("13/03/2024 00:00")


def test_a_rule_that_cannot_match_stays_open_as_typed(page, api):
    page.goto(f"/models/{api.import_model()['id']}/edit")
    submit(page, "Edit r1")
    submit(page, "Add the condition")
    submit(page, "Done")
    complains(page, "This needs a number")
    third = page.get_by_role("group", name="Condition 3")
    third.get_by_label("Test of months").select_option("<=")
    third.get_by_label("Threshold of").fill("12")
    submit(page, "Done")
    complains(page, "Rule r1 can never match")
    expect(third.get_by_label("Threshold of")).to_have_value("12")
    submit(page, "Cancel")
    expect(page.locator(".clauses li")).to_have_count(2)


def test_a_list_is_put_in_another_order_and_given_another_default(page, api):
    page.goto(f"/models/{api.import_model(voting('first_match'))['id']}/edit")
    submit(page, "Move up r3")
    submit(page, "Remove r1")
    says(page, "Removed: r1")
    unfold(page, "The answer if no rule matches")
    page.get_by_label("Default label").select_option(label="bad")
    rule_set = saved(page, api)
    assert [rule["id"] for rule in rule_set["rules"]][:3] == ["r3", "r2", "r4"]
    assert rule_set["default"] == "bad"


@pytest.mark.parametrize("script", [True, False])
def test_a_rule_is_edited_by_keyboard_alone(visit, service, api, script):
    def tab_to(name):
        for _ in range(40):
            page.keyboard.press("Tab")
            if page.get_by_role("button", name=name).and_(page.locator(":focus")).count():
                return
        pytest.fail(f"Tab does not reach {name}.")

    def enter():
        with page.expect_navigation():
            page.keyboard.press("Enter")

    with visit(service.url, java_script_enabled=script) as page:
        page.goto(f"/models/{api.import_model()['id']}/edit")
        tab_to("Edit r1")
        enter()
        expect(page.get_by_label("Test of months")).to_be_focused()
        page.keyboard.press("Tab")
        page.keyboard.type("18")
        enter()
        expect(page.get_by_label("Edit r1")).to_be_focused()
        tab_to("Save as a new model")
        enter()
        says(page, "months is above 18")
