"""The Monitor page, the challenger, and a switch that would break an alias's callers."""

from playwright.sync_api import expect

from tests.engine.rules.samples import numbered, when
from tests.harness.api import RULE_SET, answer
from tests.service.ui.rule_sets import long_names, voting
from tests.service.ui.steps import COMPILING_MILLISECONDS, complains, file, follow, says, submit, unfold
from tests.service.ui.test_every_page import is_sound, phone  # noqa: F401

BROKEN = [{"months": None, "purpose": purpose, "income": 3000} for purpose in ("car", "study", "tv")] * 40
WITH_AGE = {
    **RULE_SET,
    "columns": [{"name": "age", "type": "number"}],
    "rules": numbered(("bad", 2.0, when("age", "<=", 20))),
}


def test_the_monitor_draws_the_column_that_moved(phone, api, scorecard):  # noqa: F811
    answer(api.put("/v1/aliases/watched", json={"model_id": scorecard["id"]}))
    phone.goto("/aliases/watched")
    follow(phone, "Monitor its calls")
    says(phone, "There were no calls")
    api.predict("watched", *BROKEN)
    for span in ("Last day", "Last year", "Last week"):
        follow(phone, span)
        says(phone, "'months' is now missing in 100% of the rows (0% in training)")
        is_sound(phone)
    expect(phone.get_by_role("img", name="The share flagged over time").locator("circle")).to_have_count(1)
    moved = phone.locator("#columns > .spreads figure", has_text="months")
    expect(moved.get_by_role("row", name="missing").locator(".number")).to_have_text(["0%", "100%"])
    expect(phone.locator("#moves")).to_contain_text("months")


def test_a_model_without_a_reference_is_given_one(page, api, loans):
    model = api.import_model()["id"]
    api.predict(model, *BROKEN)
    page.goto(f"/models/{model}")
    follow(page, "Monitor")
    says(page, "Drift was not checked")
    page.get_by_label("Or a stored dataset").select_option(loans["id"])
    submit(page, "Keep as the reference")
    page.locator("#columns").wait_for(timeout=COMPILING_MILLISECONDS)
    says(page, "No column has drifted")
    unfold(page, "What has not drifted")
    says(page, "PSI 0.00")
    page.goto(f"/models/{model}/monitor")
    says(page, "'months' is now missing")
    expect(page.locator("main")).not_to_contain_text("Drift was not checked")


def test_an_edit_is_measured_against_what_it_inherits(page, api, scorecard):
    [first, *others] = scorecard["rule_set"]["rules"]
    rules = [first | {"conditions": [when("months", ">", 41.5)]}, *others]
    edit = api.import_model(scorecard["rule_set"] | {"rules": rules}, parent_id=scorecard["id"])
    page.goto(f"/models/{edit['id']}/use")
    page.locator("#measure").get_by_label("A new file").set_input_files(
        file(b"months,purpose,income\n" + b"48,car,2000\n" * 99)
    )
    submit(page, "Measure")
    says(page, "Drift was checked only in part")
    expect(page.locator("#columns > .spreads figcaption", has_text="months")).to_contain_text("Drifted")


def test_every_kind_of_model_has_a_monitor(phone, api):  # noqa: F811
    for rule_set in (voting("majority"), {**RULE_SET, "rules": []}, long_names()):
        model = api.import_model(rule_set)
        api.predict(model["id"], {column["name"]: None for column in rule_set["columns"]})
        assert phone.goto(f"/models/{model['id']}/monitor").ok
        expect(phone.locator("#calls dd").first).to_have_text("1")
        is_sound(phone)


def test_a_challenger_is_tried_and_a_switch_that_would_break_callers_is_confirmed(page, api):
    page.refusals.add(409)
    model, rival = api.import_model()["id"], api.import_model(WITH_AGE)["id"]
    answer(api.put("/v1/aliases/contested", json={"model_id": model}))
    page.goto("/aliases/contested")
    page.get_by_label("Challenger").select_option(rival)
    submit(page, "Start the trial")
    page.goto("/aliases")
    row = page.get_by_role("row").filter(has_text="contested")
    expect(row.get_by_text("On trial beside it").get_by_role("link")).to_have_attribute("href", f"/models/{rival}")
    follow(page, "contested")
    api.predict("contested", *BROKEN[:3], BROKEN[0] | {"age": 19})
    page.reload()
    expect(page.locator("#challenger dd")).to_have_text(["4", "1", "0.0%", "3"])

    submit(page, "Switch to the challenger")
    complains(page, "needs 'age', which some of the last day's records")
    page.get_by_label("Move it all the same").check()
    submit(page, "Switch to the challenger")
    alias = answer(api.get("/v1/aliases/contested"))
    assert (alias["model_id"], alias["challenger_id"]) == (rival, None)

    page.goto(f"/models/{api.import_model({**RULE_SET, 'target': 'churn'})['id']}/use")
    page.get_by_label("Alias", exact=True).fill("contested")
    submit(page, "Set the alias")
    complains(page, "predicts 'churn'")
    page.get_by_label("Move it all the same").check()
    submit(page, "Set the alias")
    says(page, "The alias is set")
