"""The card, the printed checklist, and the text box of the editor."""

from playwright.sync_api import expect

from tests.service.ui.steps import follow, id_in, press, refuses, says, submit, unfold


def test_the_card_leads_the_report_and_the_rules_are_one_click_away(page, scorecard):
    page.goto(f"/models/{scorecard['id']}")
    for own in scorecard["card"]["columns"][0]["ranges"]:
        expect(page.locator("#card tr", has_text=own["text"]).first).to_contain_text(f"{own['rate']:.1%}")
    expect(page.locator("#scorecard")).to_be_hidden()
    unfold(page, "The same as")
    expect(page.locator("#scorecard")).to_be_visible()


def test_a_checklist_prints_on_one_page(page, api, loans):
    model = api.model_of(api.submit(loans, {"params": {"max_points": 3}}, target="risk"))
    page.goto(f"/models/{model['id']}")
    follow(page, "Print it as a checklist to fill in")
    expect(page.locator("#checklist .blank")).to_have_count(
        1 + len(model["card"]["columns"]) + len(model["card"]["combinations"])
    )
    assert page.pdf(format="A4").count(b"/Type /Page\n") == 1


def test_typed_text_is_checked_kept_and_saved_without_being_applied_first(page, api, scorecard):
    page.goto(f"/models/{scorecard['id']}/edit")
    unfold(page, "Edit as text")
    box = page.get_by_label("The model as text")
    text = box.input_value()
    box.fill(f"IF incom >= 5000 THEN bad +0.25\n{text}")
    press(page, "Apply the text")
    refuses(page, "The model as text", "Line 1, character 4")
    box.fill(box.input_value().replace("IF incom ", "IF income "))
    submit(page, "Save as a new model")
    says(page, "from 5,000")
    assert len(api.get(f"/v1/models/{id_in(page)}").json()["rule_set"]["rules"]) == 1 + len(scorecard["coverage"])
