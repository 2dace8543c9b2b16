import re
import signal

import pytest

from tests.harness.api import PENGUINS, answer
from tests.harness.fixtures import on_sqlite
from tests.service.cli.shell import ENDLESS, QUICK

pytestmark = on_sqlite

TRAIN = ["train", "penguins.csv", "--target", "species"]


def test_train_prints_the_stored_rules_figures_and_warnings(shell, api):
    header, *rows = PENGUINS.decode().splitlines()
    shell.write("birds.csv", "\n".join([f"bird_id,{header}", *(f"{at},{row}" for at, row in enumerate(rows))]))
    printed = shell.out("train", "birds.csv", "--target", "species")
    model = answer(api.get(f"/v1/models/{re.search(r'mdl_[0-9a-f]+', printed)[0]}"))
    evaluation = model["evaluation"]
    assert set(model["text"].splitlines()) <= set(printed.splitlines())
    assert printed.index("For Adelie") < printed.index("For Gentoo")
    assert re.search(
        rf"^These rules +{evaluation['accuracy']['mean']:.1%} .* {evaluation['auc']['mean']:.3f}", printed, re.M
    )
    assert "{low:.3f} to {high:.3f}".format(**evaluation["average_precision"]) in printed
    assert f"a like rule was found for r1 in {evaluation['stability']['r1']}" in printed
    assert re.search(r"^Always answering Adelie +44\.2%[ -]+$", printed, re.M)
    for label, counts in zip(evaluation["labels"], evaluation["confusion_matrix"], strict=True):
        assert [label, *map(str, counts)] in [line.split() for line in printed.splitlines()]
    assert [warning["code"] for warning in model["warnings"]] == ["identifier", "taken_as_missing"]
    assert "so it is left out of training. To keep it, use --include bird_id." in printed
    assert shell.out("show", model["id"]) == printed
    assert shell.json("show", model["id"]) == model


def test_train_prints_fairness_and_says_that_the_rules_were_fitted_again(shell):
    options = ["--protected", "sex", "--favourable", "Gentoo", "--repeats", "1"]
    printed = shell.out(*TRAIN, *options)
    assert re.search(r"^Fairness by sex\nGroup +Rows +Gets Gentoo", printed, re.M)
    assert re.search(r"fitted again on all rows: \d+ of their \d+ .* use --no-refit", printed)
    assert shell.json(*TRAIN, *options, "--no-refit")["evaluation"]["refit"] is None


def test_each_option_reaches_the_upload_or_the_job(shell, api):
    rows = [f"{n};{n % 9},5;{n % 3 + 1};{n // 2};{n % 5};{'ano' if n % 9 > 4 else 'žádný'}" for n in range(90)]
    shell.write("loans.txt", "\n".join(["Loans", "row_id;rate;w;home;a=b;late", *rows]).encode("cp1250"))
    reading = "--encoding cp1250 --delimiter ; --decimal , --header-row 2 --missing NA,-999 --case-sensitive"
    job = "--seed 7 --exclude rate --include row_id --positive ano --weight w --group home --test-share 0.3 --repeats 2"
    model = shell.json(
        "train", "loans.txt", "-t", "late", "--type", "a=b=category", *QUICK, *f"{reading} {job}".split()
    )
    assert answer(api.get(f"/v1/datasets/{model['dataset_id']}"))["options"] == {
        "types": {"a=b": "category"},
        "encoding": "cp1250",
        "delimiter": ";",
        "decimal": ",",
        "header_row": 2,
        "missing": ["NA", "-999"],
        "case_sensitive": True,
    }
    expected = {
        "method": "entropy",
        "params": {"population": 20, "generations": 10},
        "seed": 7,
        "exclude": ["rate"],
        "include": ["row_id"],
        "positive": "ano",
        "weight": "w",
        "group": "home",
        "evaluation": {"kind": "holdout", "test_share": 0.3, "repeats": 2},
    }
    assert {name: model["request"][name] for name in expected} == expected


def test_a_file_a_pipe_and_a_dataset_give_the_same_rules(shell):
    options = ["-t", "species", *QUICK, "--time-column", "year"]
    first = shell.json("train", "penguins.csv", *options)
    assert first["evaluation"]["kind"] == "time"
    assert shell.json("train", "-", *options, stdin=PENGUINS)["rule_set"] == first["rule_set"]
    again = shell.json("train", first["dataset_id"], *options)
    assert (again["rule_set"], again["dataset_id"]) == (first["rule_set"], first["dataset_id"])


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["penguins.csv", "-t", "specie"], 1, "no column 'specie'"),
        (["penguins.csv", "-t", "species", "-p", "max_rules=NaN"], 1, "NaN"),
        (["absent.csv", "-t", "species"], 1, "absent.csv: No such file"),
        (["ds_0123456789abcdef", "-t", "species", "--decimal", ","], 1, "options for reading"),
        (["penguins.csv", "-t", "species", "--sheet", "\udcff"], 1, "no text"),
        (["penguins.csv", "-t", "species", "--folds", "3", "--repeats", "2"], 2, "do not go together"),
        (["penguins.csv", "-t", "species", "-p", "costs={bad:5}"], 2, "not JSON"),
    ],
)
def test_a_refused_training_says_why_and_stores_nothing(shell, nothing_is_left, arguments, status, cause):
    assert cause in shell.error("train", *arguments, status=status)


def test_ctrl_c_cancels_the_job_that_the_bar_follows(shell, api):
    terminal = shell.terminal(*TRAIN, *ENDLESS)
    job = {"id": terminal.expect(r"job_\w{16}")[0]}
    terminal.expect(r"Training rules .* \d+%")
    assert terminal.end(signal.SIGINT) == 130
    assert api.job(job)["status"] == "cancelled"
    assert f"Cancelled the job {job['id']}." in terminal.text


def test_a_job_outlasts_no_wait_and_an_interrupted_wait_until_it_is_cancelled(shell, api):
    job = {"id": shell.out(*TRAIN, *ENDLESS, "--no-wait").strip()}
    terminal = shell.terminal("wait", job["id"])
    terminal.expect("Training rules")
    assert terminal.end(signal.SIGINT) == 130
    assert job["id"] in shell.out("jobs", "--status", "running")
    assert shell.json("cancel", job["id"])["status"] == api.job(job)["status"] == "cancelled"
    assert "was cancelled" in shell.error("wait", job["id"])
