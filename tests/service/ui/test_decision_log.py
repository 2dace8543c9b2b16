"""The decision log, through the pages alone."""

from playwright.sync_api import expect

from tests.harness.api import answer
from tests.service.ui.steps import complains, file, follow, read_the_model, refuses, says, submit, unfold
from tests.service.ui.test_every_page import is_sound, phone  # noqa: F401

HOSTILE = "<img src=x onerror=alert(1)>"


def test_from_turning_the_log_on_to_training_on_it(phone, api, scorecard):  # noqa: F811
    page = phone
    answer(api.put("/v1/aliases/audited", json={"model_id": scorecard["id"], "note": f"Approved {HOSTILE}"}))
    page.goto("/aliases/audited")
    unfold(page, "Turn the log on")
    page.get_by_label("The column with each record").fill("ref")
    submit(page, "Turn it on")
    refuses(page, "Days to keep a decision", "number")
    page.get_by_label("Days to keep a decision").fill("30")
    submit(page, "Turn it on")
    says(page, "kept for 30 days, under the id in ref")
    records = [
        {"ref": n, "months": 6 + 6 * (n % 8), "purpose": ("car", "tv")[n % 3 > 0], "income": 3000} for n in range(200)
    ]
    api.predict("audited", *records, {"ref": HOSTILE, "months": 48, "purpose": "car", "income": 3000, HOSTILE: HOSTILE})

    page.get_by_label("A record").fill(HOSTILE)
    submit(page, "Look it up")
    assert "img" not in page.url
    is_sound(page)
    follow(page, HOSTILE)
    says(page, f"Approved {HOSTILE}")
    expect(page.locator("#reasons")).to_contain_text("months")
    expect(page.locator("#card")).to_be_visible()
    is_sound(page)
    unfold(page, "Delete this id")
    submit(page, "Yes, delete it")
    expect(page.get_by_role("link", name=HOSTILE)).to_have_count(0)

    page.goto("/aliases/audited")
    lines = [f"{each['ref']},{'bad' if each['months'] > 24 or each['ref'] % 7 == 0 else 'good'}" for each in records]
    outcomes = file("\n".join(["number,risk", *lines, "999,bad"]).encode(), "outcomes.csv")
    unfold(page, "Load outcomes")
    page.get_by_label("A new file").set_input_files(outcomes)
    page.get_by_role("button", name="Load the outcomes").click()
    complains(page, "no column 'ref' or 'id'")
    page.get_by_label("The column of ids").fill("number")
    is_sound(page)
    submit(page, "Load the outcomes")
    says(page, "200 outcomes found their decisions")
    says(page, "no such id: 999")
    follow(page, "See the performance")
    expect(page.locator("#performance tbody tr")).to_have_count(1)
    is_sound(page)

    page.goto("/aliases/audited")
    unfold(page, "Make a dataset to train on")
    submit(page, "Make the dataset")
    follow(page, "Train again on it")
    submit(page, "Train again")
    assert answer(api.get(f"/v1/models/{read_the_model(page)}"))["parent_id"] == scorecard["id"]


def test_a_deleted_alias_keeps_its_page_of_history(page, api):
    answer(api.put("/v1/aliases/gone", json={"model_id": api.import_model()["id"], "note": "A pilot"}))
    api.delete("/v1/aliases/gone")
    page.goto("/aliases/gone")
    says(page, "This alias was deleted")
    says(page, "A pilot")
