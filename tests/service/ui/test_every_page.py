"""Every kind of model on every page, on a phone's screen; lists; and what is empty, gone or failed."""

import pytest
from playwright.sync_api import expect

from evorules_service.ui.lookups import PAGE_ROWS
from tests.engine.rules.samples import loans_json
from tests.harness.api import ENDLESS, QUICK, RULE_SET, answer
from tests.service.ui.rule_sets import EVERY_OP, long_names, voting
from tests.service.ui.steps import complains, file, follow, press, read_the_model, says, submit, unfold

WIDTH = 360
UNNAMED = """() => [...document.querySelectorAll("input:not([type=hidden]), select, textarea")]
    .filter(control => !control.labels.length && !control.ariaLabel).map(control => control.name)"""
IMPORTED = {
    "every op": EVERY_OP,
    "points, steps and a feature": loans_json(),
    "majority": voting("majority"),
    "first match": voting("first_match"),
    "no rules": {**RULE_SET, "rules": []},
    "no rules, no weights": {**voting("majority"), "rules": []},
    "long names": long_names(),
}


@pytest.fixture
def phone(visit, service):
    with visit(service.url, viewport={"width": WIDTH, "height": 700}) as page:
        yield page


def is_sound(page):
    assert page.evaluate("document.documentElement.scrollWidth") <= WIDTH, page.url
    assert page.evaluate(UNNAMED) == []
    expect(page.locator("h1")).to_have_count(1)


def walk_through(page, model):
    for path in ("", "/decision", "/retrain", "/use", "/try"):
        assert page.goto(f"/models/{model['id']}{path}").ok
        is_sound(page)
    if "overrides" in model["rule_set"]:
        page.get_by_label("age").fill("30")
    submit(page, "Predict")
    expect(page.locator(".verdict .label")).to_have_count(1)
    is_sound(page)
    follow(page, "Edit")
    for rule in model["rule_set"]["rules"][:2]:
        submit(page, f"Edit {rule['id']}")
        is_sound(page)


@pytest.mark.parametrize("kind", IMPORTED)
def test_an_imported_model_has_all_its_pages(phone, api, kind):
    walk_through(phone, api.import_model(IMPORTED[kind]))


@pytest.mark.parametrize(("method", "labels"), [("weighted", 3), ("weighted", 15), ("entropy", 2), ("covering", 6)])
def test_a_trained_model_has_all_its_pages(phone, api, method, labels):
    rows = "".join(f"{row},{row % 7},grade {row * labels // 300}\n" for row in range(300))
    dataset = api.upload(f"mark,day,grade\n{rows}".encode(), types='{"mark": "number"}')
    params = {} if method == "weighted" else QUICK["params"]
    job = api.submit(dataset, {"method": method, "params": params, "evaluation": {"kind": "cv", "folds": 2}}, "grade")
    model = api.model_of(job)
    measuring = api.post("/v1/jobs", json={"kind": "evaluate", "model": model["id"], "dataset_id": dataset["id"]})
    for path in (f"/jobs/{job['id']}", f"/jobs/{api.wait(answer(measuring, 202))['id']}"):
        assert phone.goto(path).ok
        is_sound(phone)
    says(phone, "Rule by rule")
    walk_through(phone, model)

    api.delete(f"/v1/datasets/{dataset['id']}")
    walk_through(phone, model)


def test_the_other_pages_fit_a_phone(phone, api, loans, scorecard):
    answer(api.put("/v1/aliases/on-a-phone", json={"model_id": scorecard["id"]}))
    dataset = f"/datasets/{loans['id']}"
    for path in (
        "/",
        "/datasets",
        "/jobs",
        "/models",
        "/aliases",
        "/aliases/on-a-phone",
        f"{dataset}/reading",
        dataset,
    ):
        assert phone.goto(path).ok
        is_sound(phone)
    unfold(phone, "Options")
    is_sound(phone)


@pytest.mark.parametrize(
    ("policy", "verdict", "explanation"),
    [("majority", "good", "It is a tie"), ("first_match", "bad", "is not reached")],
)
def test_votes_are_explained(page, api, policy, verdict, explanation):
    page.goto(f"/models/{api.import_model(voting(policy))['id']}/try")
    page.get_by_label("months").fill("48")
    page.get_by_label("purpose").select_option(label="tv")
    submit(page, "Predict")
    expect(page.locator(".verdict")).to_have_text(verdict)
    expect(page.locator("#fired th")).to_have_text(["r1", "r2"])
    says(page, explanation)


def test_a_label_beside_its_points_is_not_broken_in_two(page, api):
    rules = [{**RULE_SET["rules"][0], "label": "Chinstrap", "weight": 2.155}]
    model = api.import_model({**RULE_SET, "labels": ["good", "Chinstrap"], "base": None, "rules": rules})
    page.goto(f"/models/{model['id']}")
    one_line = page.locator(".start .label").first.bounding_box()["height"]
    assert page.locator(".rules .label").bounding_box()["height"] < 1.5 * one_line


def test_a_measurement_needs_no_labels(phone, api, scorecard):
    unlabelled = api.upload(b"months,purpose,income\n" + b"48,car,2000\n42,tv,3000\n" * 50)
    request = {"model": scorecard["id"], "against": api.import_model()["id"], "by": "purpose"}
    job = answer(api.post("/v1/jobs", json={"kind": "evaluate", "dataset_id": unlabelled["id"], **request}), 202)
    phone.goto(f"/jobs/{api.wait(job)['id']}")
    says(phone, "0 with a label")
    says(phone, "Drifted")
    expect(phone.locator(".tiles dt")).to_have_text(["Answers that change"])
    is_sound(phone)


def test_a_long_list_comes_in_pages(page, api):
    oldest, *_ = [api.import_model()["id"] for _ in range(PAGE_ROWS + 1)]
    page.goto("/models")
    expect(page.locator("tbody tr")).to_have_count(PAGE_ROWS)
    follow(page, "Next page")
    expect(page.locator("tbody tr").first).to_contain_text(oldest)
    follow(page, "First page")
    assert oldest not in page.content()


def test_deleting_asks_first_and_says_what_is_in_the_way(page, api):
    page.refusals |= {404, 409}
    model = api.import_model()
    answer(api.put("/v1/aliases/in-the-way", json={"model_id": model["id"]}))

    def delete():
        unfold(page, "Delete this")
        press(page, "Yes, delete it")

    page.goto(f"/models/{model['id']}")
    delete()
    complains(page, "The alias in-the-way points to this model")
    with page.expect_navigation():
        page.get_by_role("alert").get_by_role("link", name="in-the-way").click()
    delete()
    says(page, "It was deleted")
    page.goto(f"/models/{model['id']}")
    delete()
    says(page, "It was deleted")
    assert page.goto(f"/models/{model['id']}").status == 404
    complains(page, "It may have been deleted")


def test_a_file_that_cannot_be_scored_is_refused_and_not_kept(page, api):
    page.goto(f"/models/{api.import_model()['id']}/use")
    page.locator("#score").get_by_label("A new file").set_input_files(
        file(b"months,colour\n36,red\n12,blue\n", "unscorable.csv")
    )
    submit(page, "Score the file")
    complains(page, "'purpose'")
    assert "unscorable.csv" not in [dataset["name"] for dataset in api.items("datasets")]


def test_a_job_outlives_its_model_and_makes_it_again(page, api, penguins):
    job = api.submit(penguins)
    model = api.model_of(job)
    api.delete(f"/v1/models/{model['id']}")
    page.goto(f"/jobs/{job['id']}")
    submit(page, "Run it again")
    assert answer(api.get(f"/v1/models/{read_the_model(page)}"))["rule_set"] == model["rule_set"]
    says(page, "trained without a test")


def test_empty_lists_and_a_failed_job_say_what_to_do(visit, site):
    service = site.serve(max_job_seconds=1)
    with visit(service.url) as page:
        for name in ("datasets", "jobs", "models", "aliases"):
            page.goto(f"/{name}")
            says(page, f"No {name} yet")
            expect(page.locator(".empty").get_by_role("link")).to_have_count(1)
        page.goto(f"/jobs/{service.api.submit(service.api.upload(), ENDLESS)['id']}")
        complains(page, "time limit")
        follow(page, "Train with other options")
        expect(page.get_by_label("Column to predict")).to_have_value("0")


@pytest.mark.parametrize(
    ("path", "form"),
    [
        ("try", {"c0": "nan"}),
        ("try", {"c1": "99"}),
        ("edit", {"draft": "["}),
        ("edit", {"draft": "[]"}),
        ("cutoff", {"cutoff": "0"}),
        ("alias", {"name": "a\0b"}),
        ("alias", {"name": "two words"}),
        ("baselines", {}),
    ],
)
def test_a_faulty_form_is_refused_with_a_page(api, path, form):
    response = api.post(f"/models/{api.import_model()['id']}/{path}", data=form)
    assert (response.status_code, response.headers["content-type"]) == (422, "text/html; charset=utf-8")
    assert 'role="alert"' in response.text
