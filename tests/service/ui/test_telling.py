"""A page says what is so, and things can be found and told apart."""

from playwright.sync_api import expect

from evorules_service.ui.lookups import PAGE_ROWS
from tests.harness.api import answer
from tests.service.ui.steps import file, follow, id_in, loans_csv, refuses, says, submit, unfold


def test_a_job_that_gave_nothing_does_not_look_like_a_success(page, api):
    def score(content):
        asked = {"kind": "score", "model": api.import_model()["id"], "dataset_id": api.upload(content)["id"]}
        page.goto(f"/jobs/{answer(api.post('/v1/jobs', json=asked), 202)['id']}")

    score(b"months,purpose\nlong,car\nshort,tv\n")
    expect(page.locator(".failure")).to_contain_text("No row could be scored")
    score(b"months,purpose\nlong,car\n12,tv\n")
    expect(page.locator(".result.caution h2")).to_have_text("1 of 2 rows could not be scored")

    patternless = api.upload(b"side,coin\n" + b"left,heads\nleft,tails\nright,heads\nright,tails\n" * 20)
    page.goto(f"/jobs/{api.submit(patternless, {'evaluation': {'kind': 'none'}}, 'coin')['id']}")
    expect(page.locator(".result.caution h2")).to_have_text("No rules were found")


def test_a_column_with_another_role_is_not_offered_to_the_rules(page, loans):
    page.goto(f"/datasets/{loans['id']}?target=risk")
    unfold(page, "Options")
    income = page.get_by_role("group", name="Columns that the rules may use").get_by_label("income")
    page.get_by_label("Group rows by").select_option(label="income")
    expect(income).to_be_hidden()
    page.get_by_label("Group rows by").select_option("")
    expect(income).to_be_visible()
    expect(income).to_be_checked()
    page.get_by_role("radio", name="By time").check()
    page.get_by_label("Column of times").select_option(label="income")
    expect(income).to_be_hidden()


def test_a_date_is_ticked_as_the_rules_may_use_its_parts_and_can_be_left_out(page, api):
    rows = "".join(f"2024-03-{1 + row % 28:02},{row % 5},{'ab'[row % 2]}\n" for row in range(40))
    dataset = api.upload(f"day,size,label\n{rows}".encode())
    page.goto(f"/datasets/{dataset['id']}#field-use")
    expect(page.get_by_role("checkbox", name="day")).to_be_checked()
    page.get_by_role("checkbox", name="day").uncheck()
    page.get_by_role("radio", name="No test").check()
    submit(page, "Train")
    assert api.job({"id": id_in(page)})["request"]["exclude"] == ["day"]


def test_an_edit_is_named_after_its_change_and_an_alias_shows_where_it_points(page, api, scorecard):
    answer(api.put("/v1/aliases/serving", json={"model_id": scorecard["id"]}))
    page.goto(f"/models/{scorecard['id']}/edit")
    submit(page, "Remove r2")
    submit(page, "Save as a new model")
    follow(page, "Use")
    says(page, "serving points to Rules for risk")
    page.get_by_label("Alias", exact=True).fill("Serving")
    submit(page, "Set the alias")
    refuses(page, "Alias", "differs only in capitals")
    page.get_by_label("Alias", exact=True).fill("serving")
    submit(page, "Set the alias")
    history = page.get_by_role("region", name="History").locator("tbody tr")
    expect(history).to_contain_text(["Rules for risk (r2 removed) An edit of Rules for risk", "Trained on loans.csv"])

    page.goto(f"/models/{scorecard['id']}")
    unfold(page, "Delete this model")
    says(page, "The alias serving would roll back to this model")


def test_a_long_history_comes_in_pages(page, api):
    models = [api.import_model()["id"] for _ in range(2)]
    for change in range(PAGE_ROWS + 1):
        answer(api.put("/v1/aliases/restless", json={"model_id": models[change % 2]}))
    page.goto("/aliases/restless")
    follow(page, "Next page")
    expect(page.locator("tbody tr")).to_have_count(1)


def test_a_corrected_dataset_has_a_name_of_its_own(page, api):
    dataset = api.upload(b"code,paid\n1,yes\n2,no\n", "codes.csv")
    page.goto(f"/datasets/{dataset['id']}/reading")
    page.get_by_label("code", exact=True).select_option("category")
    submit(page, "Read it again")
    expect(page.locator("h1")).to_have_text("codes.csv (reading 2)")


def test_a_new_file_is_measured_and_its_page_lists_the_job(page, scorecard):
    page.goto(f"/models/{scorecard['id']}/use")
    form = page.locator("#measure")
    expect(form.get_by_label("stored dataset").locator("option").last).to_contain_text("the training rows")
    form.get_by_label("A new file").set_input_files(file(loans_csv() + b"\n12,tv,3000,good", "newer.csv"))
    submit(page, "Measure")
    job = id_in(page)
    expect(page.locator(".rules tbody .measure", has_text="in training").first).to_contain_text("rows")
    follow(page, "401 rows")
    expect(page.get_by_role("region", name="Jobs")).to_contain_text(job)


def test_a_phone_shows_every_column_and_keeps_the_names_of_rows(visit, service, api, scorecard):
    wide = ",".join(f"column {at}" for at in range(21)) + "\n" + ",".join(["a"] * 21)
    with visit(service.url, viewport={"width": 390, "height": 700}) as page:
        page.goto(f"/datasets/{api.upload(wide.encode())['id']}#field-use")
        assert page.locator("#field-use .checks").evaluate("list => list.scrollHeight == list.clientHeight")
        page.goto(f"/models/{scorecard['id']}")
        figures = page.get_by_role("region", name="Figures", exact=True)
        figures.evaluate("table => { table.scrollIntoView(); table.scrollLeft = 1000 }")
        expect(figures.get_by_role("rowheader", name="These rules")).to_be_in_viewport(ratio=0.9)
