"""Training again from a model, and fitting the weights of an edit."""

from playwright.sync_api import expect

from tests.engine.rules.samples import when
from tests.harness.api import answer
from tests.service.ui.steps import file, follow, loans_csv, read_the_model, refuses, says, submit, unfold

AGAINST_THE_DATA = {"id": "own", "label": "good", "weight": 3.0, "conditions": [when("months", ">", 24)]}


def edit_of(api, model):
    rule_set = model["rule_set"]
    return api.import_model({**rule_set, "rules": [rule_set["rules"][-1], AGAINST_THE_DATA]}, parent_id=model["id"])


def test_a_model_is_trained_again_on_a_new_file_with_a_rule_locked(page, api, scorecard):
    page.goto(f"/models/{edit_of(api, scorecard)['id']}")
    follow(page, "Train again")
    page.get_by_label("own", exact=True).check()
    page.get_by_label("Most rules").fill("0")
    submit(page, "Train again")
    refuses(page, "Most rules", "from 1 to 500")
    expect(page.get_by_label("own", exact=True)).to_be_checked()

    page.get_by_label("Most rules").fill("")
    page.get_by_label("A new file").set_input_files(file(loans_csv(), "this quarter.csv"))
    submit(page, "Train again")
    read_the_model(page)
    says(page, "Trained on this quarter.csv")
    says(page, "describe a fresh fit around the locked rules")
    says(page, "may be flattered")
    expect(page.locator("#changes").get_by_role("rowheader", name="own")).to_contain_text("Locked")

    follow(page, "Train again")
    expect(page.get_by_label("own", exact=True)).to_be_checked()


def test_an_edit_gets_new_weights_and_figures_and_no_new_rule(page, api, scorecard):
    edit = edit_of(api, scorecard)
    page.goto(f"/models/{edit['id']}")
    follow(page, "Fit its weights again, and test that")
    submit(page, "Train again")
    job = page.url
    model = answer(api.get(f"/v1/models/{read_the_model(page)}"))
    says(page, "How well it predicts")
    says(page, "does not support the locked rule own")
    assert [rule["id"] for rule in model["rule_set"]["rules"]] == [rule["id"] for rule in edit["rule_set"]["rules"]]

    page.goto(f"/datasets/{model['dataset_id']}?like={job.rpartition('/')[2]}")
    expect(page.get_by_label("Most rules")).to_have_value("2")


def test_the_form_says_when_the_method_changes(page, api, scorecard):
    plain = {
        key: value for key, value in scorecard["rule_set"].items() if key in ("target", "labels", "columns", "features")
    }
    votes = api.import_model({**plain, "policy": "majority", "rules": [AGAINST_THE_DATA | {"weight": None}]})
    for model, times in ((scorecard, 0), (votes, 2)):
        page.goto(f"/models/{model['id']}/retrain")
        expect(page.get_by_text("The method becomes weighted")).to_have_count(times)


def test_another_size_of_the_front_is_read_and_trained(page, api, scorecard):
    entry = next(entry for entry in scorecard["front"] if not entry["chosen"])
    page.goto(f"/models/{scorecard['id']}")
    page.get_by_text("Read the rules of each size").click()
    expect(page.locator("#front pre").nth(scorecard["front"].index(entry))).to_have_text(entry["text"])
    page.locator("#front").get_by_role("button").first.click()
    read_the_model(page)
    model = answer(api.get(f"/v1/models/{page.url.partition('?')[0].rpartition('/')[2]}"))
    assert [own["text"] for own in model["front"] if own["chosen"]] == [entry["text"]]


def test_only_the_risks_are_fitted_again_and_a_column_is_protected(page, api, scorecard):
    page.goto(f"/models/{scorecard['id']}/retrain")
    page.get_by_label("A new file").set_input_files(file(loans_csv() + b"\n6,tv,3000,bad" * 60, "elsewhere.csv"))
    page.get_by_role("radio", name="Only the risks").check()
    submit(page, "Train again")
    model = answer(api.get(f"/v1/models/{read_the_model(page)}"))
    assert [rule["conditions"] for rule in model["rule_set"]["rules"]] == [
        rule["conditions"] for rule in scorecard["rule_set"]["rules"]
    ]
    assert model["card"]["base"] > scorecard["card"]["base"]

    page.goto(f"/models/{scorecard['id']}/retrain")
    page.get_by_label("Or a stored dataset").select_option(scorecard["dataset_id"])
    unfold(page, "Protected columns")
    page.get_by_label("Protect purpose").check()
    submit(page, "Train again")
    model = answer(api.get(f"/v1/models/{read_the_model(page)}"))
    assert model["request"]["protected"] == ["purpose"]
    assert "purpose" not in [column["name"] for column in model["rule_set"]["columns"]]
