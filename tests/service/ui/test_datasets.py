"""Correcting how a file was read, and the options of training."""

from playwright.sync_api import expect

from tests.harness.api import answer
from tests.service.ui.steps import complains, file, follow, id_in, read_the_model, says, submit, unfold


def test_the_example_needs_one_click_to_train(page, api):
    page.goto("/")
    submit(page, "Use the example")
    submit(page, "Train")
    assert answer(api.get(f"/v1/models/{read_the_model(page)}"))["rule_set"]["target"] == "species"


def test_a_refused_file_stays_chosen_while_its_options_are_corrected(page):
    page.goto("/")
    page.get_by_label("Drop a file here").set_input_files(file(b"1,2,3\n4,5,6\n7,8,9\n"))
    complains(page, "Header row")
    page.get_by_label("Header row").fill("0")
    submit(page, "Upload")
    says(page, "3 rows · 3 columns")


def test_a_stored_file_is_read_again_with_corrections(page, api):
    table = "miasto\tkod\twiek\n" + "".join(f"Łódź\t{kod}\t{wiek}\n" for kod, wiek in ((1, 30), (2, -999), (1, 45)))
    first = api.upload(table.encode("cp1250"), "polish.csv", delimiter="tab")
    page.goto(f"/datasets/{first['id']}/reading")
    page.get_by_label("Marks for a missing value").fill("-999\nbrak, danych")
    page.get_by_role("combobox", name="kod").select_option("category")
    page.get_by_label("Encoding").fill("cp125o")
    submit(page, "Read it again")
    complains(page, "not a known encoding")
    page.get_by_label("Encoding").fill("cp1250")
    submit(page, "Read it again")

    says(page, "Łódź")
    second = answer(api.get(f"/v1/datasets/{id_in(page)}"))
    options = {
        "types": {"kod": "category"},
        "encoding": "cp1250",
        "delimiter": "\t",
        "missing": ["-999", "brak, danych"],
    }
    assert (second["sha256"], second["options"]) == (first["sha256"], options)
    assert answer(api.get(f"/v1/datasets/{first['id']}")) == first

    follow(page, "Correct how it was read")
    submit(page, "Read it again")
    assert answer(api.get(f"/v1/datasets/{id_in(page)}"))["options"] == options


def test_options_reach_the_job_and_outlast_a_refusal(page, api, loans):
    page.goto(f"/datasets/{loans['id']}?target=risk")
    unfold(page, "Options")
    unfold(page, "known direction")
    page.get_by_label("Most rules").fill("3")
    page.get_by_role("group", name="…only raises").get_by_label("months").check()
    page.get_by_role("group", name="Columns that the rules may use").get_by_label("income").uncheck()
    page.get_by_role("radio", name="Hold-out").check()
    page.get_by_label("Repeats", exact=True).fill("2")
    page.get_by_label("Compare with standard").uncheck()
    page.get_by_role("textbox", name="Label of interest").fill("awful")
    submit(page, "Train with these options")
    complains(page, "awful")
    expect(page.get_by_label("Repeats", exact=True)).to_have_value("2")
    page.get_by_role("textbox", name="Label of interest").fill("")
    submit(page, "Train with these options")

    request = api.job({"id": id_in(page)})["request"]
    assert request["params"] == {"max_rules": 3, "monotone": {"months": "bad"}}
    assert request["evaluation"] == {"kind": "holdout", "test_share": 0.2, "repeats": 2}
    assert (request["exclude"], request["baselines"]) == (["income"], False)

    first = answer(api.get(f"/v1/models/{read_the_model(page)}"))
    submit(page, "Compare with standard learners")
    second = answer(api.get(f"/v1/models/{read_the_model(page)}"))
    assert second["rule_set"] == first["rule_set"]
    assert len(second["evaluation"]["baselines"]) == 4
