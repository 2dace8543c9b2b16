"""A refusal is in the screen's words, beside its field, with all that was typed kept."""

import json
import re

import pytest
from playwright.sync_api import expect

from evorules.errors import InputError
from evorules.tables.options import ReadOptions
from evorules_service.reports.numbers import MINUS
from evorules_service.ui import messages, options
from tests.harness.api import answer
from tests.service.ui.steps import complains, file, follow, id_in, loans_csv, refuses, says, submit, unfold


@pytest.mark.parametrize(
    ("label", "typed", "message"),
    [
        ("Most rules", "0", "This must be at least 1."),
        ("Population", "many", "This must be a whole number."),
        ("Folds", "2.5", "This must be a whole number."),
        ("Seed", "1.5", "This must be a whole number."),
        ("Label of interest", "awful", "'good', 'bad'"),
    ],
)
def test_a_fault_in_a_closed_section_opens_it(page, loans, label, typed, message):
    page.goto(f"/datasets/{loans['id']}?target=risk")
    unfold(page, "Options")
    unfold(page, "Settings of the search")
    page.get_by_label("Most conditions").fill("2")
    page.get_by_label(label, exact=True).fill(typed)
    unfold(page, "Settings of the search")
    unfold(page, "Options")
    submit(page, "Train")
    refuses(page, label, message)
    expect(page.get_by_label(label, exact=True)).to_have_value(typed)
    expect(page.get_by_label("Most conditions")).to_have_value("2")


def test_without_the_script_a_fault_stands_in_the_same_place(visit, service, loans):
    with visit(service.url, java_script_enabled=False) as page:
        page.goto(f"/datasets/{loans['id']}?target=risk")
        unfold(page, "Options")
        page.get_by_role("radio", name="Hold-out").check()
        page.get_by_label("Share to test").fill("20")
        submit(page, "Train")
        refuses(page, "Share to test", "This must be at most 0.9.")


def test_the_editor_speaks_of_points_and_ranges(page, api):
    page.goto(f"/models/{api.import_model()['id']}/edit")
    submit(page, "Edit r1")
    page.get_by_label("Points", exact=True).fill("0")
    page.get_by_label("Test of months").select_option("within")
    page.get_by_label("above", exact=True).fill("40")
    page.get_by_label("and at most").fill("30")
    submit(page, "Done")
    expect(page.get_by_role("group", name="Condition 1").get_by_role("alert")).to_contain_text("No number is above 40")
    page.get_by_label("and at most").first.fill("50")
    submit(page, "Done")
    refuses(page, "Points", "A rule of 0 points does nothing")
    page.get_by_label("Points", exact=True).fill("-2")
    submit(page, "Done")
    expect(page.locator(".rules .measure").first).to_contain_text(
        re.compile(f"good.*{MINUS}2|{MINUS}2.*good", re.DOTALL)
    )
    submit(page, "Edit r1")
    expect(page.get_by_label("Points", exact=True)).to_have_value("-2")


def test_a_warning_leads_to_the_control_that_mends_it(page, api):
    rows = loans_csv().decode().splitlines()
    table = "\n".join(f"{row},{f'c{at:05}' if at else 'customer_id'}" for at, row in enumerate(rows))
    page.goto(f"/datasets/{api.upload(table.encode())['id']}")
    assert "`" not in page.locator(".warnings").inner_text()
    page.locator(".warnings").get_by_role("link", name="Columns that the rules may use").click()
    expect(page.get_by_role("checkbox", name="customer_id")).to_be_in_viewport()


def test_a_file_to_score_has_the_options_that_its_refusal_names(page, api):
    page.goto(f"/models/{api.import_model()['id']}/use")
    form = page.locator("#score")
    form.get_by_label("A new file").set_input_files(file(b"months,purpose\n36,car\n"))
    form.get_by_text("How to read the file").click()
    form.get_by_label("Encoding").fill("cp125o")
    page.get_by_label("Split the figures").fill("typed in another form")
    submit(page, "Score the file")
    refuses(form, "Encoding", "not a known encoding")
    expect(page.get_by_label("Split the figures")).to_have_value("typed in another form")
    form.get_by_label("Encoding").fill("")
    submit(page, "Score the file")
    says(page, "The scores are ready")


def test_a_column_to_split_by_is_refused_beside_its_field(page, loans, scorecard):
    page.goto(f"/models/{scorecard['id']}/use")
    page.locator("#measure").get_by_label("stored dataset").select_option(loans["id"])
    page.get_by_label("Split the figures").fill("porpose")
    submit(page, "Measure")
    refuses(page, "Split the figures by a column", "Did you mean 'purpose'?")


def test_an_import_takes_a_whole_model_and_says_what_else_it_cannot(page, api, scorecard):
    def bring(content, name):
        page.get_by_label("Rules, as JSON").set_input_files(file(content, name))
        submit(page, "Import")

    page.goto("/")
    follow(page, "Models")
    unfold(page, "Import a model")
    for content in (b"<PMML/>", loans_csv(), b'{"records": []}'):
        bring(content, "other")
        complains(page, "This file holds no model")
    bring(json.dumps(answer(api.get(f"/v1/models/{scorecard['id']}"))).encode(), "whole.json")
    expect(page.locator("h1")).to_have_text("whole")


def test_every_way_to_read_a_file_has_a_title():
    assert {name for name, field in ReadOptions.model_fields.items() if field.description} == set(options.READING)


def test_a_message_keeps_users_text_as_it_is():
    assert messages.Fault.of(InputError("'<b>`a`{0}' is odd.")).html == "&#39;&lt;b&gt;`a`{0}&#39; is odd."


def test_a_choice_in_a_section_that_is_hidden_again_stops_nothing(page, api, loans):
    page.goto(f"/datasets/{loans['id']}?target=risk")
    unfold(page, "Options")
    page.get_by_role("radio", name="Hold-out").check()
    page.locator("[name=refit]").select_option("false")
    page.get_by_role("radio", name="Cross-validation").check()
    submit(page, "Train")
    assert api.job({"id": id_in(page)})["request"]["evaluation"]["kind"] == "cv"


def test_a_value_that_is_refused_on_a_phone_is_answered_beside_it(visit, service, scorecard):
    with visit(service.url, viewport={"width": 390, "height": 700}) as page:
        page.goto(f"/models/{scorecard['id']}/decision")
        page.get_by_label("Set the cut-off by").select_option("probability")
        page.get_by_label("Value", exact=True).fill("140")
        expect(page.locator("#fault")).to_be_in_viewport()
        expect(page.get_by_label("Value", exact=True)).to_have_attribute("aria-invalid", "true")
        expect(page.locator("#brief")).to_be_hidden()
        page.get_by_label("Value", exact=True).fill("40")
        expect(page.locator("#brief")).to_be_visible()
        expect(page.locator(".fault")).to_have_count(0)


@pytest.mark.parametrize("locale", ["de-DE", "en-US"])
def test_a_decimal_comma_is_read_in_any_browser_unless_it_is_ambiguous(visit, service, api, loans, locale):
    with visit(service.url, locale=locale) as page:
        page.goto(f"/datasets/{loans['id']}?target=risk")
        unfold(page, "Options")
        page.get_by_label("Set the cut-off by").select_option("share")
        page.get_by_label("Value", exact=True).press_sequentially("1,500")
        submit(page, "Train")
        refuses(page, "Value", "This could be 1500 or 1.5")
        page.get_by_label("Value", exact=True).clear()
        page.get_by_label("Value", exact=True).press_sequentially("0,5")
        submit(page, "Train")
        job = api.wait({"id": id_in(page)})
        assert job["request"]["cutoff"] == {"share": 0.005}


def test_a_budget_that_cannot_be_met_leads_back_to_its_field(page, api, loans):
    job = api.submit(loans, {"cutoff": {"share": 0.001}, "params": {"max_size": 1}}, target="risk")
    page.goto(f"/jobs/{api.wait(job)['id']}")
    expect(page.get_by_role("alert")).to_contain_text(re.compile(r"can flag is [\d.]+%"))
    expect(page.get_by_role("alert")).not_to_contain_text("cutoff.share")
    follow(page, "Change the options")
    expect(page.get_by_label("Value", exact=True)).to_have_value("0.1")
    expect(page.get_by_label("Value", exact=True)).to_be_focused()
