"""Names, values and labels stay text, on every page and in the curl command."""

import csv
import io
import json
import subprocess

from playwright.sync_api import expect

from tests.harness.api import RULE_SET, answer
from tests.service.ui.steps import file, follow, id_in, loans_csv, read_the_model, says, submit, unfold

COLUMN = "<script>"
VALUE = "<img src=x onerror=alert(1)>"
LABEL = "</svg><u>{{ 7 * 7 }}"
QUOTES = 'it\'s "$(echo a)" `echo b`\r\n\\ é'


def shows_as_text(page, *texts):
    for text in texts:
        assert text in page.locator("main").text_content()
    expect(page.locator("main script, main u, main img[src=x]")).to_have_count(0)


def test_a_column_named_script_is_text_in_all_five_steps(page):
    table = loans_csv(f"{COLUMN},<u>purpose,income,<u>risk", (VALUE, "study", "tv"), ("good", LABEL))
    page.goto("/")
    with page.expect_navigation():
        page.get_by_label("Drop a file here").set_input_files(file(table, "<u>.csv"))
    shows_as_text(page, COLUMN, VALUE, LABEL, "<u>.csv")
    follow(page, "Correct how it was read")
    shows_as_text(page, COLUMN, VALUE)
    page.go_back()
    page.get_by_label("Column to predict").select_option("3")
    unfold(page, "Options")
    page.get_by_label("Compare with standard").uncheck()
    submit(page, "Train")
    shows_as_text(page, "<u>risk")
    read_the_model(page)
    shows_as_text(page, COLUMN, VALUE, LABEL)
    follow(page, "Try a record")
    submit(page, "Take the first row of the dataset")
    shows_as_text(page, COLUMN, VALUE, LABEL)
    follow(page, "Edit")
    submit(page, "Remove r2")
    submit(page, "Edit r1")
    shows_as_text(page, COLUMN, LABEL)
    submit(page, "See what changes")
    says(page, "What differs")
    shows_as_text(page, COLUMN, VALUE, LABEL)
    for path in ("/", "/datasets", "/jobs", "/models"):
        page.goto(path)
        shows_as_text(page, "<u>.csv")


def test_quotes_and_line_ends_survive_the_forms_and_the_shell(page, api):
    name, value = f"name {QUOTES}", f"value {QUOTES}"
    rule = {"id": QUOTES, "label": "bad", "weight": 2, "conditions": [{"column": name, "op": "in", "value": [value]}]}
    model = api.import_model(
        {**RULE_SET, "columns": [{"name": name, "type": "category", "values": [value]}], "rules": [rule]}
    )
    page.goto(f"/models/{model['id']}/try")
    page.get_by_label("name it's").select_option("0")
    submit(page, "Predict")
    ran = subprocess.run(["sh", "-c", page.locator("#curl").text_content()], capture_output=True, check=True)
    assert json.loads(ran.stdout) == api.predict(model["id"], {name: value})
    assert json.loads(ran.stdout)["predictions"][0]["rules"] == [QUOTES]

    follow(page, "Edit")
    page.get_by_role("button", name="Edit it's").click()
    page.get_by_label("Points", exact=True).fill("3")
    submit(page, "Save as a new model")
    assert answer(api.get(f"/v1/models/{id_in(page)}"))["rule_set"]["rules"] == [{**rule, "weight": 3}]


def test_an_error_quotes_a_name_as_text(page):
    table = io.StringIO()
    csv.writer(table).writerows([[VALUE, VALUE], [1, 2], [3, 4]])
    page.goto("/")
    page.get_by_label("Drop a file here").set_input_files(file(table.getvalue().encode()))
    expect(page.get_by_role("alert")).to_contain_text(VALUE)
    shows_as_text(page, VALUE)
