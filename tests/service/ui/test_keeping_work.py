"""What was typed outlasts other pages, Back and a change of mind, and a second click does not act again."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from tests.harness.api import QUICK, RULE_SET, answer
from tests.service.ui.rule_sets import EVERY_OP
from tests.service.ui.steps import file, follow, id_in, loans_csv, press, refuses, says, submit, unfold


def test_an_edit_outlasts_other_pages_and_is_undone_step_by_step(page, api):
    page.goto(f"/models/{api.import_model(EVERY_OP)['id']}/edit")
    submit(page, "Remove r1")
    submit(page, "Remove r2")
    submit(page, "Edit r3")
    page.get_by_label("Points", exact=True).fill("7")
    follow(page, "Try a record")
    says(page, "Your unsaved edit")
    follow(page, "Edit")
    expect(page.get_by_label("Points", exact=True)).to_have_value("7")
    unfold(page, "Start again")
    submit(page, "Yes, drop the draft")
    expect(page.locator(".rules tr")).to_have_count(5)
    for left in (3, 4, 5):
        submit(page, "Undo")
        expect(page.locator(".rules tr")).to_have_count(left)
    follow(page, "Report")
    expect(page.get_by_text("Your unsaved edit")).to_be_hidden()


def test_an_empty_starting_score_reverts_nothing(page, api):
    page.goto(f"/models/{api.import_model()['id']}/edit")
    unfold(page, "Starting scores")
    page.get_by_label("Points to start with").fill("")
    submit(page, "Save as a new model")
    refuses(page, "Points to start with", "This needs a number")
    page.get_by_label("Points to start with").fill("-1,25")
    submit(page, "Save as a new model")
    assert answer(api.get(f"/v1/models/{id_in(page)}"))["card"]["base"] == -1.25


def rules_left(page, *ids):
    expect(page.locator(".rules th")).to_have_text(list(ids))


def test_back_from_a_preview_never_brings_an_older_draft(page, api, loans):
    rules = [{**RULE_SET["rules"][0], "id": f"r{at}", "weight": at} for at in (1, 2, 3)]
    page.goto(f"/models/{api.import_model({**RULE_SET, 'rules': rules})['id']}/edit")
    submit(page, "Remove r1")
    page.get_by_label("Name of the new model").fill("Shorter")
    page.get_by_label("Compare with the original on").select_option(loans["id"])
    submit(page, "See what changes")
    says(page, "What differs")
    follow(page, "Keep editing")
    expect(page.get_by_label("Name of the new model")).to_have_value("Shorter")
    submit(page, "Remove r2")
    page.go_back()
    follow(page, "Keep editing")
    rules_left(page, "r3")
    submit(page, "Undo")
    rules_left(page, "r2", "r3")


def test_each_tab_keeps_its_own_draft(page, api):
    edit = f"/models/{api.import_model(EVERY_OP)['id']}/edit"
    page.goto(edit)
    submit(page, "Remove r1")
    with page.context.new_page() as second:
        second.goto(edit)
        says(second, "your unsaved draft")
        submit(second, "Remove r2")
        page.reload()
        rules_left(page, "r2", "r3", "r4", "r5")
        unfold(second, "Start again")
        submit(second, "Yes, drop the draft")
        says(second, "This is the stored model")
    page.reload()
    rules_left(page, "r2", "r3", "r4", "r5")


def test_a_double_click_removes_one_rule(page, api):
    page.goto(f"/models/{api.import_model(EVERY_OP)['id']}/edit")
    page.get_by_role("button", name="Remove r1").hover()
    page.mouse.down()
    page.mouse.up()
    rules_left(page, "r2", "r3", "r4", "r5")
    page.get_by_role("button", name="Remove r2").hover()
    page.mouse.down(click_count=2)  # the second half of a double click, on the page as it is drawn anew
    page.mouse.up(click_count=2)
    submit(page, "Remove r5")
    rules_left(page, "r2", "r3", "r4")


def test_an_abandoned_decision_comes_back_as_a_draft_and_not_as_the_one_in_use(page, scorecard):
    page.goto(f"/models/{scorecard['id']}/decision")
    says(page, "This is the stored model")
    page.get_by_label("Set the cut-off by").select_option("probability")
    page.get_by_label("Value", exact=True).fill("80")
    follow(page, "Report")
    follow(page, "Decision")
    expect(page.get_by_label("Value", exact=True)).to_have_value("80")
    says(page, "your unsaved draft")
    unfold(page, "Cut-offs to choose from")
    expect(page.locator("#choices")).not_to_contain_text("This model")


def test_a_column_that_was_the_target_or_protected_is_used_again(page, api, loans):
    page.goto(f"/datasets/{loans['id']}")
    page.get_by_label("Column to predict").select_option("1")
    submit(page, "Train")
    page.go_back()
    page.get_by_label("Column to predict").select_option("3")
    unfold(page, "Options")
    unfold(page, "Protected columns")
    page.get_by_label("Protect months").check()
    page.get_by_label("Protect months").uncheck()
    submit(page, "Train")
    request = api.job({"id": id_in(page)})["request"]
    assert (request["target"], request["exclude"], request["protected"]) == ("risk", [], [])


def test_enter_beside_the_name_saves(page, api):
    page.goto(f"/models/{api.import_model()['id']}/edit")
    submit(page, "Remove r1")
    page.get_by_label("Name of the new model").fill("By the keyboard")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("By the keyboard")


def test_back_comes_to_a_form_as_it_was_left(page, api):
    page.goto(f"/models/{api.import_model()['id']}/try")
    page.get_by_label("months").fill("36")
    submit(page, "Predict")
    follow(page, "Report")
    page.go_back()
    expect(page.get_by_label("months")).to_have_value("36")
    follow(page, "Report")
    follow(page, "Try a record")
    says(page, "filled in again")
    press(page, "Clear it")
    expect(page.get_by_label("months")).to_have_value("")


def test_a_setting_follows_the_method_or_is_refused(page, api, loans):
    page.goto(f"/datasets/{loans['id']}?target=risk")
    unfold(page, "Options")
    page.get_by_label("Most rules").fill("3")
    page.get_by_label("Costs of all labels").select_option("balanced")
    page.get_by_role("radio", name="Majority vote").check()
    page.get_by_role("radio", name="No test").check()
    expect(page.get_by_label("Most conditions")).to_be_hidden()
    submit(page, "Train")
    refuses(page, "Costs of all labels", "“Majority vote” cannot use this")
    page.get_by_label("Costs of all labels").select_option("")
    submit(page, "Train")
    assert api.job({"id": id_in(page)})["request"]["params"] == {"rules": 3}


@pytest.mark.parametrize(
    "asked",
    [
        {**QUICK, "params": {"rules": 4, "adaptive": False, "intervals": "mdl", "generations": 2}, "group": "income"},
        {
            "params": {"max_rules": 2, "costs": {"bad": 5}, "monotone": {"months": "good"}},
            "evaluation": {"kind": "time", "column": "income", "test_share": 0.3},
            "positive": "bad",
        },
    ],
)
def test_training_with_other_options_starts_from_all_the_earlier_ones(page, api, loans, asked):
    job = api.submit(loans, asked, target="risk", exclude=["purpose"], seed=7)
    page.goto(f"/jobs/{api.wait(job)['id']}")
    expect(page.locator("#options")).to_contain_text("Columns left outpurpose")
    follow(page, "Train with other options")
    expect(page.get_by_role("checkbox", name="purpose")).not_to_be_checked()
    page.get_by_label("Seed").fill("8")
    submit(page, "Train")
    assert api.job({"id": id_in(page)})["request"] == {**job["request"], "seed": 8}


def test_a_double_click_scores_once(page, api):
    page.goto(f"/models/{api.import_model()['id']}/use")
    page.locator("#score").get_by_label("A new file").set_input_files(file(loans_csv(), "clicked-twice.csv"))
    page.get_by_role("button", name="Score the file").dblclick()
    says(page, "The scores are ready")
    assert [dataset["name"] for dataset in api.items("datasets")].count("clicked-twice.csv") == 1


def test_a_form_that_arrives_twice_acts_once_unless_it_differs(api):
    once = re.search(r'name="once" value="(\w+)"', api.get("/").text)[1]

    def upload(content):
        return api.post("/datasets", data={"once": once}, files={"file": ("twice.csv", content)}).headers["location"]

    with ThreadPoolExecutor() as pool:
        first, second, other = pool.map(upload, [b"a,b\nx,1\n", b"a,b\nx,1\n", b"a,b\nx,2\n"])
    assert first == second != other


def test_what_is_stored_already_is_not_stored_again(api, loans):
    model = api.import_model()
    export = {"file": ("again.json", api.get(f"/v1/models/{model['id']}/export?format=json").content)}
    for path, sent in {
        "/datasets/example": {},
        f"/datasets/{loans['id']}/reading": {"data": {"type0": "category"}},
        "/models": {"files": export},
        f"/models/{model['id']}/delete": {},
    }.items():
        first, second = (api.post(path, **sent).headers["location"].partition("?")[0] for _ in range(2))
        assert first == second


def test_an_edit_of_wording_alone_is_not_stored_twice(api, scorecard):
    first, *others = scorecard["rule_set"]["rules"]
    draft = json.dumps({**scorecard["rule_set"], "rules": [{**first, "code": "A1"}, *others]})
    saves = [api.post(f"/models/{scorecard['id']}/edit", data={"draft": draft, "action": "save"}) for _ in range(2)]
    assert saves[1].headers["location"] == saves[0].headers["location"] + "-before"


def test_after_save_and_back_an_edit_says_that_it_is_saved(page, api, loans):
    original = api.import_model({**RULE_SET, "base": {"good": 0.7}})
    page.goto(f"/models/{original['id']}/edit")
    submit(page, "Remove r1")
    page.get_by_label("Compare with the original on").select_option(loans["id"])
    page.get_by_label("Name of the new model").fill("Lenient")
    submit(page, "See what changes")
    says(page, "What differs")
    submit(page, "Save as a new model")
    expect(page.locator("h1")).to_have_text("Lenient")
    saved = id_in(page)
    assert page.evaluate("localStorage.length") == 0
    page.go_back()
    says(page, "An edit, saved")
    follow(page, "Keep editing")
    page.get_by_label("Name of the new model").fill("Lenient")
    submit(page, "Save as a new model")
    says(page, "no second copy")
    assert id_in(page) == saved


def test_every_posted_form_is_drawn_by_the_shared_macro(request):
    templates = (request.config.rootpath / "service/evorules_service/ui/templates").rglob("*.html")
    assert [path.name for path in templates if 'method="post"' in path.read_text()] == ["controls.html"]


def test_correcting_how_a_file_was_read_keeps_the_target_and_the_options(page, api):
    page.goto(f"/datasets/{api.upload(loans_csv(labels=('paid', 'lost')))['id']}")
    page.get_by_label("Column to predict").select_option("3")
    unfold(page, "Options")
    page.get_by_label("Most rules").fill("3")
    follow(page, "Correct how it was read")
    page.locator("[name=type0]").select_option("category")
    submit(page, "Read it again")
    expect(page.get_by_label("Column to predict")).to_have_value("3")
    expect(page.get_by_label("Most rules")).to_have_value("3")
