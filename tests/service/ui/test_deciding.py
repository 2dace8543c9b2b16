"""The Decision page, and a decision in the training form."""

import re

from playwright.sync_api import expect

from tests.engine.rules.samples import loans_json, when
from tests.harness.api import answer
from tests.service.ui.steps import complains, follow, id_in, press, read_the_model, refuses, says, submit, unfold


def stored(api, page):
    return answer(api.get(f"/v1/models/{id_in(page)}"))


def shows_matrix(page, api, model, **decision):
    matrix = answer(api.post(f"/v1/models/{model['id']}/derive", json=decision), 201)["evaluation"]["confusion_matrix"]
    assert matrix != model["evaluation"]["confusion_matrix"]
    expect(page.locator("#outcome .confusion tbody td")).to_have_text([str(cell) for row in matrix for cell in row])


def test_the_matrix_follows_the_cutoff_however_it_is_set(page, api, scorecard):
    page.goto(f"/models/{scorecard['id']}/decision")
    page.get_by_label("Set the cut-off by").select_option("costs")
    page.get_by_label("Value", exact=True).fill("5")
    shows_matrix(page, api, scorecard, cutoff={"costs": {"bad": 5}})
    page.get_by_label("Move the cut-off").fill("1.1")
    expect(page.get_by_label("Value", exact=True)).to_have_value("75")
    shows_matrix(page, api, scorecard, cutoff={"probability": 0.75})
    unfold(page, "Cut-offs to choose from")
    last = scorecard["evaluation"]["cutoffs"][-1]
    submit(page, f"Choose the cut-off that flags {last['flagged']:.1%}")
    shows_matrix(page, api, scorecard, cutoff={"costs": last["costs"]})
    page.get_by_label("Set the cut-off by").select_option("share")
    page.get_by_label("Value", exact=True).fill("0.01")
    expect(page.locator("#outcome")).to_contain_text("The least share that this model can flag is")
    press(page, "Save as a new model")
    refuses(page, "Value", "The least share")


def test_a_whole_decision_is_kept_while_away_and_saved_once_under_its_name(page, api, scorecard):
    page.goto(f"/models/{scorecard['id']}/decision")
    submit(page, "Add bands")
    page.get_by_label("Name of band 2").fill("decline")
    page.get_by_label("From (%)").fill("27.5")
    page.get_by_label("A lender's scale").check()
    expect(page.get_by_role("row", name="decline")).to_contain_text(re.compile(r"up to \d+"))
    page.get_by_label("A new override, on").select_option(label="income")
    submit(page, "Add the override")
    page.get_by_label("Test of income").select_option("<=")
    page.get_by_label("Threshold of income").fill("1200")
    page.get_by_role("group", name="Override k1").get_by_label("Reason").fill("Too little <b>income</b>")
    says(page, "The figures leave out the override k1")
    unfold(page, "Codes and reasons of the columns")
    page.get_by_role("group", name="Column months").get_by_label("Reason").fill("A long loan")
    page.get_by_label("If a value is missing").select_option("match")
    unfold(page, "Codes and reasons of the rules")
    page.get_by_role("group", name="Rule r1").get_by_label("Code", exact=True).fill("D4")
    page.get_by_label("Name of the new model").fill("Spring policy")
    follow(page, "Report")
    follow(page, "Decision")
    expect(page.get_by_label("Threshold of income")).to_have_value("1200")
    press(page, "Save as a new model")
    complains(page, "Tick this if it is so")
    page.get_by_label("is the risk").check()
    submit(page, "Save as a new model")

    saved = stored(api, page)
    expect(page.locator("h1")).to_have_text("Spring policy")
    assert saved["rule_set"]["bands"] == [{"name": "low"}, {"name": "decline", "from": 0.275}]
    assert (saved["rule_set"]["rules"][0]["code"], saved["decision"]["scale"]["points"]) == ("D4", 600)
    assert saved["rule_set"]["column_wording"] == {"months": {"reason": "A long loan"}}
    assert saved["rule_set"]["overrides"][0]["missing"] == "match"
    [given] = api.predict(saved["id"], {"months": 6, "purpose": "tv", "income": 1100})["predictions"]
    assert (given["band"], given["reasons"][0]) == ("decline", "Too little <b>income</b>")
    page.goto(f"/models/{scorecard['id']}/decision")
    expect(page.get_by_role("button", name="Add bands")).to_be_visible()


def test_opening_an_imported_decision_changes_nothing_and_faults_stand_by_their_field(page, api):
    page.goto(f"/models/{api.import_model(loans_json())['id']}/decision")
    press(page, "Save as a new model")
    complains(page, "Nothing has changed yet")
    page.get_by_role("group", name="Band 3").get_by_label("From (%)").fill("1")
    press(page, "Save as a new model")
    refuses(page.get_by_role("group", name="Band 3"), "From (%)", "where the band before it begins")
    submit(page, "Remove band 3")
    submit(page, "Save as a new model")
    assert [band["name"] for band in stored(api, page)["rule_set"]["bands"]] == ["approve", "refer"]


def test_saving_a_decision_drops_none_of_many_overrides_and_keeps_a_band_by_its_score(page, api):
    overrides = [{"id": f"k{at}", "label": "bad", "conditions": [when("age", "<", at / 10)]} for at in range(150)]
    bands = [{"name": "approve"}, {"name": "decline", "score": 520}]
    model = api.import_model(loans_json() | {"overrides": overrides, "bands": bands})
    page.goto(f"/models/{model['id']}/decision")
    page.get_by_label("Or from the score").fill("530")
    submit(page, "Save as a new model")
    saved = stored(api, page)["rule_set"]
    assert (saved["overrides"], saved["bands"][1]["score"]) == (model["rule_set"]["overrides"], 530)


def test_without_scripts_a_button_shows_the_figures(visit, service, api, scorecard):
    with visit(service.url, java_script_enabled=False) as page:
        page.goto(f"/models/{scorecard['id']}/decision")
        page.get_by_label("Set the cut-off by").select_option("recall")
        page.get_by_label("Value", exact=True).fill("97")
        submit(page, "Show the figures")
        shows_matrix(page, api, scorecard, cutoff={"recall": 0.97})


def test_training_takes_a_budget_and_a_scale_and_offers_a_derived_models_own_again(page, api, loans):
    page.goto(f"/datasets/{loans['id']}?target=risk")
    unfold(page, "Options")
    page.get_by_label("Compare with standard learners").uncheck()
    page.get_by_label("Set the cut-off by").select_option("share")
    page.get_by_label("Value", exact=True).fill("30")
    page.get_by_label("A lender's scale").check()
    page.get_by_label("Points at those odds").fill("500")
    press(page, "Train with these options")
    refuses(page, "Label of interest", "neither is rare")
    page.get_by_label("Label of interest").fill("bad")
    submit(page, "Train with these options")
    read_the_model(page)
    model = stored(api, page)
    assert model["decision"] == {"cutoff": {"share": 0.3}, "scale": {"points": 500, "odds": 50, "double": 20}}

    child = answer(api.post(f"/v1/models/{model['id']}/derive", json={"cutoff": {"costs": {"bad": 5}}}), 201)
    api.delete(f"/v1/models/{model['id']}")
    page.goto(f"/models/{child['id']}")
    says(page, "derived from a deleted model")
    page.goto(f"/datasets/{loans['id']}?like={child['id']}")
    expect(page.get_by_label("Value", exact=True)).to_have_value("5")
    expect(page.get_by_label("Points at those odds")).to_have_value("500")
