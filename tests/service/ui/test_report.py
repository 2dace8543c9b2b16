"""The model's page as a reviewer reads it, and one record worked out."""

import pytest
from playwright.sync_api import expect

from evorules_service.reports.numbers import MINUS
from tests.engine.rules.samples import loans_json, numbered, when
from tests.harness.api import RULE_SET, answer
from tests.service.ui.steps import follow, press, read_the_model, refuses, says, submit, unfold

ONCE = {"kind": "holdout", "repeats": 1}


@pytest.fixture(scope="module")
def lender(api):
    return api.import_model(loans_json())


def test_a_scorecard_is_one_scale_with_its_steps_reasons_and_policy(page, lender):
    page.goto(f"/models/{lender['id']}")
    says(page, "The lower the score, the likelier bad")
    says(page, "The score starts at 600")
    expect(page.locator("#scorecard .outcome b")).to_have_text([f"{MINUS}30 a step", "+25"])
    expect(page.locator(".stairs b")).to_have_text(["0", *(f"{MINUS}{30 * times}" for times in range(1, 5))])
    expect(page.locator(".stairs span")).to_have_text(["≤ 4", "> 4", "> 6", "> 8", "> 10"])
    expect(page.locator("#rules .reason")).to_have_text(["D4 The loan is large", "If missed: A1"])
    says(page, "amount / income is amount over income")
    expect(page.locator("#cut")).to_contain_text("bad if the score is at most 518")
    expect(page.locator(".bands span")).to_have_text(["551 or more", "519 to 550", "518 or less"])
    expect(page.locator("#policy tr")).to_contain_text("Under 18")


def test_a_checklist_has_its_table_of_risks(page, api):
    rules = [{"id": "r1", "label": "bad", "points": 2, "conditions": [when("age", ">", 60)]}]
    points = {"base_points": 0, "calibration": {"intercept": -1.0, "per_point": 1.0}, "rules": rules, "bands": []}
    page.goto(f"/models/{api.import_model(loans_json() | points)['id']}")
    expect(page.locator(".risks dd")).to_have_text(["26.9%", "50.0%", "73.1%"])
    expect(page.locator(".risks .own dt")).to_have_text(["2"])


def test_a_records_score_adds_up_to_its_band_and_its_reasons(page, api):
    rule_set = loans_json()
    rule_set["columns"].append({"name": "applied", "type": "date", "order": "dmy"})
    rule_set["features"].append({"name": "hour", "op": "hour", "of": ["applied"]})
    rule_set["rules"].append({"id": "r3", "label": "bad", "points": -7, "conditions": [when("hour", "<=", 5)]})
    model = api.import_model(rule_set)
    page.goto(f"/models/{model['id']}/try")
    record = {"age": "30", "amount": "7000", "income": "1000", "applied": "02/03/2024 04:30"}
    for name, value in record.items():
        page.get_by_label(name, exact=True).fill(value)
    submit(page, "Predict")

    cells = ["600", f"{MINUS}60 2 of 4 steps", "540", f"{MINUS}7", "533", "533"]
    expect(page.locator("#fired td.number")).to_have_text(cells)
    expect(page.locator(".bands [aria-current] .band")).to_have_text("refer")
    [prediction] = api.predict(model["id"], {**record, "purpose": None})["predictions"]
    expect(page.locator(".reasons li")).to_contain_text(prediction["reasons"])
    says(page, "Reasons for bad")
    says(page, "amount / income is 7 for this record")

    page.get_by_label("age", exact=True).fill("16")
    submit(page, "Predict")
    says(page, "An override decides, whatever the rules say: Under 18")
    expect(page.locator(".verdict .band")).to_have_text("decline")


def test_the_report_has_all_that_a_reviewer_asks_for(page, api, loans):
    page.goto(f"/datasets/{loans['id']}?target=risk")
    unfold(page, "Options")
    unfold(page, "Protected columns")
    page.get_by_label("Protect income").check()
    expect(page.locator("label[hidden] [name=use]")).to_have_count(2)
    page.get_by_label("Hold-out.").check()
    page.get_by_label("Repeats").fill("1")
    page.get_by_label("Compare with standard learners").uncheck()
    submit(page, "Train with these options")
    model = answer(api.get(f"/v1/models/{read_the_model(page)}"))

    auc, [income] = model["evaluation"]["auc"], model["fairness"]["columns"]
    page.emulate_media(media="print")
    expect(page.locator("#figures .scores .own")).to_contain_text(f"{auc['low']:.3f} to {auc['high']:.3f}")
    expect(page.locator("#fairness tbody th bdi")).to_have_text([group["value"] for group in income["groups"]])
    expect(page.locator("#gains tbody tr")).to_have_count(len(model["evaluation"]["gains"]))
    for text in (model["evaluation"]["refit"]["message"], model["dataset_hash"], "loans.csv, with 400 rows"):
        says(page, text)
    says(page, "No label was named as favourable")

    page.emulate_media(media="screen")
    follow(page, "Train again, and keep the rules that are tested")
    expect(page.get_by_label("Protect income")).to_be_checked()
    page.get_by_label("Rules to store").select_option("false")
    submit(page, "Train with these options")
    read_the_model(page)
    expect(page.locator("#refit")).to_have_count(0)


def test_a_derived_model_says_what_changed(page, api, scorecard):
    derived = answer(api.post(f"/v1/models/{scorecard['id']}/derive", json={"cutoff": {"probability": 0.2}}), 201)
    page.goto(f"/models/{derived['id']}")
    expect(page.locator("#changes")).to_contain_text("They differ in the cut-off")
    expect(page.locator("#cut")).to_contain_text("a probability of 20.0%")
    says(page, "Derived from")


def test_with_a_rare_label_cutoffs_and_gains_come_before_accuracy(page, api):
    rows = "".join(f"{row % 50},{'fraud' if row % 50 > 44 and row % 3 else 'fine'}\n" for row in range(600))
    table = api.upload(f"hour,kind\n{rows}".encode())
    page.goto(f"/models/{api.model_of(api.submit(table, {}, target='kind', evaluation=ONCE))['id']}")
    assert page.locator("h2").all_inner_texts()[1:4] == ["Cut-offs", "Gains", "How well it predicts"]


def test_a_reason_that_two_rules_share_is_said_once(page, api):
    car = when("purpose", "in", ["car"])
    rules = numbered(("bad", 2.0, car), ("bad", 1.5, car, when("months", ">", 24)))
    page.goto(f"/models/{api.import_model({**RULE_SET, 'rules': rules})['id']}/try")
    page.get_by_label("months").fill("48")
    page.get_by_label("purpose").select_option(label="tv")
    submit(page, "Predict")
    expect(page.locator(".reasons li")).to_have_text(
        ["purpose = tv purpose gives 0 here and +3.5 at best, so the score is 3.5 lower"]
    )


def test_a_blank_that_a_knock_out_needs_is_refused_beside_its_field(page, lender):
    page.goto(f"/models/{lender['id']}/try")
    press(page, "Predict")
    refuses(page, "age", "The override k1 needs this")
