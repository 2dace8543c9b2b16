"""From a file to a model in use. What the pages show is held against what the API answers."""

import csv
import json
import re
import subprocess

from playwright.sync_api import expect

from evorules.rules.rule_set import RuleSet
from evorules_service.reports.numbers import MINUS
from tests.harness.api import ENDLESS, answer
from tests.service.ui.steps import (
    COMPILING_MILLISECONDS,
    download,
    file,
    follow,
    id_in,
    loans_csv,
    press,
    read_the_model,
    says,
    submit,
    unfold,
)

DROP = """text => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], "dropped.csv"));
    document.querySelector("h1").dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true}));
}"""


def test_a_dropped_file_is_profiled_and_trained_on(page, api):
    page.goto("/")
    with page.expect_navigation():
        page.evaluate(DROP, loans_csv().decode() + "\nTotal,,,")
    says(page, "400 rows · 4 columns")
    says(page, answer(api.get(f"/v1/datasets/{id_in(page)}"))["warnings"][0]["message"][:30])
    expect(page.get_by_label("Seed")).to_be_hidden()

    page.get_by_label("Column to predict").select_option(label="risk (good, bad)")
    submit(page, "Train")
    model = answer(api.get(f"/v1/models/{read_the_model(page)}"))

    assert model["rule_set"]["target"] == "risk"
    assert len(model["evaluation"]["baselines"]) == 4
    for learner in model["evaluation"]["baselines"]:
        expect(page.locator(".scores").get_by_role("row", name=learner["title"])).to_contain_text(
            f"{learner['accuracy']['mean']:.1%}"
        )
    expect(page.locator("#warnings")).to_contain_text(model["warnings"][0]["message"][:30])


def test_a_running_job_shows_a_growing_curve_and_can_be_cancelled(page, api, penguins):
    job = api.submit(penguins, ENDLESS)
    try:
        page.goto(f"/jobs/{job['id']}")
        best = page.locator(".plot .main polyline")
        best.wait_for(state="attached", timeout=COMPILING_MILLISECONDS)
        page.get_by_role("button", name="Cancel the job").focus()
        expect(best).not_to_have_attribute("points", best.get_attribute("points"))
        says(page, "lower is better")
        assert 0 < float(page.get_by_label("Progress").get_attribute("value")) < 1
        page.keyboard.press("Enter")  # the focus has outlasted the refreshes
        says(page, "The job was cancelled")
        assert api.job(job)["status"] == "cancelled"

        submit(page, "Run it again")
        first, job = job, {"id": id_in(page)}
        assert api.job(job)["request"] == first["request"]
    finally:
        api.post(f"/v1/jobs/{job['id']}/cancel")


def test_the_report_has_the_card_first_and_then_the_figures(page, scorecard):
    page.goto(f"/models/{scorecard['id']}")
    rules, evaluation = scorecard["rule_set"]["rules"], scorecard["evaluation"]

    headings = page.locator("h2").all_inner_texts()
    assert headings[0].startswith("The card")
    assert headings[1:8] == [
        "How well it predicts",
        "Confusion matrix",
        "By label",
        "ROC curve",
        "Calibration",
        "Decision curve",
        "Cut-offs",
    ]
    page.locator("#as-rules summary").click()
    steps = [rule.steps for rule in RuleSet.from_dict(scorecard["rule_set"]).rules]
    heaviest = max(rule["weight"] * times for rule, times in zip(rules, steps, strict=True))
    for rule, times, row in zip(rules, steps, page.locator("#scorecard tbody tr:not(.steps-row)").all(), strict=True):
        matched = scorecard["coverage"][rule["id"]]["matched"]
        expect(row).to_contain_text(f"{'+' if rule['label'] == 'bad' else MINUS}{rule['weight']:g}")
        expect(row).to_contain_text(f"{matched} rows")
        shares = (rule["weight"] * times / heaviest / 2, matched / 400)
        for bar, share in zip(row.locator(".bar").all(), shares, strict=True):
            track, filled = (rect.bounding_box()["width"] for rect in bar.locator("rect").all())
            assert abs(filled / track - share) < 0.02
        for condition in rule["conditions"]:
            expect(row).to_contain_text(condition["column"])
    expect(page.locator(".scores").get_by_role("row", name="These rules")).to_contain_text(
        f"{evaluation['accuracy']['mean']:.1%}"
    )
    expect(page.get_by_role("row", name="Always")).to_contain_text(f"{evaluation['commonest_label_accuracy']:.1%}")
    cells = page.locator(".confusion tbody td").all_inner_texts()
    assert cells == [str(count) for row in evaluation["confusion_matrix"] for count in row]
    expect(page.get_by_role("img", name="Calibration").locator("circle")).to_have_count(len(evaluation["calibration"]))

    page.emulate_media(media="print")
    expect(page.get_by_role("button")).to_have_count(0)
    expect(page.get_by_role("navigation")).to_have_count(0)
    assert page.locator("h2:visible").all_inner_texts() == headings


def test_choosing_a_cutoff_saves_a_model_with_its_costs(page, api, scorecard):
    page.goto(f"/models/{scorecard['id']}")
    cutoff = scorecard["evaluation"]["cutoffs"][-1]
    submit(page, f"Choose the cut-off that flags {cutoff['flagged']:.1%}")

    saved = answer(api.get(f"/v1/models/{id_in(page)}"))
    assert saved["rule_set"] == {**scorecard["rule_set"], "costs": cutoff["costs"]}
    assert saved["parent_id"] == scorecard["id"]
    expect(page.get_by_role("row", name="This model\u2019s")).to_contain_text(f"{cutoff['recall']:.1%}")
    assert saved["evaluation"]["by_label"]["bad"]["sensitivity"] == cutoff["recall"]
    expect(page.locator("#figures .own").first).to_contain_text(f"{saved['evaluation']['accuracy']['mean']:.1%}")


def test_a_record_is_worked_out_and_its_curl_command_gives_the_same_answer(page, api):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto(f"/models/{api.import_model()['id']}/try")
    page.get_by_label("months").fill("36")
    page.get_by_label("purpose").select_option(label="study")
    submit(page, "Predict")

    expect(page.locator(".verdict")).to_have_text("bad The probability of bad is 57.4%")
    expect(page.locator("#fired")).to_contain_text("purpose is car or study (or is missing)")
    expect(page.locator("#fired td.number")).to_have_text([f"{MINUS}0.9", "+1.2", "0.3", "0.3"])
    press(page, "Copy")
    says(page, "Copied")
    command = page.evaluate("navigator.clipboard.readText()")
    ran = subprocess.run(["sh", "-c", command], capture_output=True, check=True)
    [prediction] = json.loads(ran.stdout)["predictions"]
    assert (prediction["label"], prediction["rules"]) == ("bad", ["r1"])

    page.get_by_label("purpose").select_option(label="(another value)")
    submit(page, "Predict")
    says(page, "No rule matches")
    says(page, "purpose has a value that was unseen or rare")


def test_an_edit_is_measured_before_it_is_saved(page, api, loans):
    original = api.import_model()
    stored = len(api.items("models"))
    page.goto(f"/models/{original['id']}/edit")
    submit(page, "Edit r1")
    page.get_by_label("Threshold of months").fill("30")
    page.get_by_label("Compare with the original on").select_option(loans["id"])
    submit(page, "See what changes")

    rows = csv.DictReader(loans_csv().decode().splitlines())
    freed = [row["risk"] for row in rows if row["months"] == "30" and row["purpose"] != "tv"]
    tiles = [f"{len(freed)} of 400", str(freed.count("good")), str(freed.count("bad")), re.compile(r"\d from 0\.")]
    expect(page.locator(".tiles dd")).to_have_text(tiles)
    assert len(api.items("models")) == stored

    follow(page, "Keep editing")
    expect(page.get_by_label("Threshold of months")).to_have_value("30")
    page.go_back()
    submit(page, "Save as a new model")
    saved = answer(api.get(f"/v1/models/{id_in(page)}"))
    assert saved["parent_id"] == original["id"]
    assert saved["text"] == original["text"].replace("> 24", "> 30")


def test_an_alias_is_set_and_rolled_back_once(page, api):
    models = [api.import_model()["id"] for _ in range(3)]
    for model in models:
        page.goto(f"/models/{model}/use")
        page.get_by_label("Alias", exact=True).fill("from-pages")
        submit(page, "Set the alias")
    assert answer(api.get("/v1/models/from-pages"))["id"] == models[2]

    submit(page, "Roll back")
    expect(page.locator("#current")).to_contain_text(models[1])
    again = api.post("/aliases/from-pages/rollback", data={"from": models[2]})  # a second click on the same page
    assert again.headers["location"].endswith("done=rolled-back")
    assert api.post("/aliases/from-pages/rollback", data={"from": models[0]}).status_code == 409
    assert answer(api.get("/v1/models/from-pages"))["id"] == models[1]

    submit(page, "Roll back")
    says(page, "There is no earlier model")


def test_a_model_is_exported_and_imported_again(page, api, scorecard):
    page.goto(f"/models/{scorecard['id']}/use")
    page.get_by_role("radio", name="SQL").check()
    page.get_by_label("Database").select_option("sqlite")
    page.get_by_label("Table to read").fill("loans")
    query = {"format": "sql", "dialect": "sqlite", "table": "loans"}
    assert download(page, "button", "Download") == api.get(f"/v1/models/{scorecard['id']}/export", params=query).text

    page.get_by_role("radio", name="JSON").check()
    exported = download(page, "button", "Download")
    follow(page, "Models")
    unfold(page, "Import a model")
    page.get_by_label("Rules, as JSON").set_input_files(file(exported.encode(), "rules.json"))
    submit(page, "Import")
    assert answer(api.get(f"/v1/models/{id_in(page)}"))["rule_set"] == scorecard["rule_set"]
    says(page, "No figures yet")


def test_a_file_is_scored(page, api):
    page.goto(f"/models/{api.import_model()['id']}/use")
    page.locator("#score").get_by_label("A new file").set_input_files(file(b"months,purpose\n36,car\n12,car\n48,tv\n"))
    submit(page, "Score the file")
    scores = csv.DictReader(download(page, "link", "Download the scores").splitlines())
    assert [row["prediction"] for row in scores] == ["bad", "good", "good"]


def test_a_model_is_measured_against_another_by_segment(page, api, loans, scorecard):
    rival = api.import_model()
    page.goto(f"/models/{scorecard['id']}/use")
    page.locator("#measure").get_by_label("stored dataset").select_option(loans["id"])
    page.get_by_label("Compare with").select_option(rival["id"])
    page.get_by_label("Split the figures").fill("purpose")
    submit(page, "Measure")
    says(page, "These are the training rows")

    result = answer(api.get(f"/v1/jobs/{id_in(page)}/result"))
    other = result["against"]["evaluation"]["accuracy"]["mean"]
    expect(page.get_by_role("region", name="Figures", exact=True)).to_contain_text(f"{other:.1%}")
    assert sorted(page.locator("#segments tbody th").all_inner_texts()) == ["car", "study", "tv"]

    api.delete(f"/v1/models/{rival['id']}")
    page.reload()
    says(page, "IF months > 24")  # the comparison outlives the other model
