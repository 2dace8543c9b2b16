"""Files from the export route, each run in its real engine, beside the predict route."""

import csv
import io
import sqlite3
from contextlib import ExitStack, closing

import duckdb
import psycopg
import pytest
from hypothesis import assume, given, settings

from tests.engine.exports.conftest import java_library
from tests.engine.exports.databases import Database
from tests.engine.strategies import cases
from tests.harness.api import PENGUINS, QUICK, RULE_SET, answer, refusal

TABLE = 'it\'s "my" table'
REQUESTS = {
    "weighted": {"evaluation": {"kind": "none"}, "params": {"costs": {"Chinstrap": 5}}},
    "majority": QUICK,
    "first_match": {**QUICK, "method": "covering"},
}


def download(api, model, **query):
    response = api.get(f"/v1/models/{model['id']}/export", params=query)
    assert response.status_code == 200, response.text
    return response


@pytest.fixture(scope="module")
def run_exports(postgresql):
    """Gives, by engine, the labels that a model's export finds for some records."""
    jpmml = java_library("jpmml_evaluator")
    with ExitStack() as stack:
        backend = jpmml.make_backend("py4j")
        stack.callback(backend.destroyGateway)
        connections = {
            "postgresql": psycopg.connect(postgresql.new_database(), autocommit=True),
            "sqlite": sqlite3.connect(":memory:"),
            "duckdb": duckdb.connect(),
        }
        databases = [Database(name, stack.enter_context(closing(each))) for name, each in connections.items()]

        def run(api, model, records):
            module, found = {}, {}
            exec(download(api, model, format="python").content, module)
            found["python"] = [module["predict"](record) for record in records]
            evaluator = jpmml.make_evaluator(download(api, model, format="pmml").content, backend)
            found["pmml"] = [evaluator.evaluate(record)["prediction"] for record in records]
            numbers = {spec["name"] for spec in model["rule_set"]["columns"] if spec["type"] == "number"}
            types = {name: "DOUBLE PRECISION" if name in numbers else "TEXT" for name in records[0]}
            for database in databases:
                cells = [
                    [cell if name in numbers or cell is None else str(cell) for name, cell in record.items()]
                    for record in records
                ]
                database.load(types, cells, TABLE)
                query = download(api, model, format="sql", dialect=database.dialect, table=TABLE).text
                found[database.dialect] = [row[-1] for row in database.connection.execute(query).fetchall()]
            return found

        yield run


def assert_agree(api, run_exports, model, records):
    labels = [prediction["label"] for prediction in api.predict(model["id"], *records)["predictions"]]
    found = run_exports(api, model, records)
    assert found == dict.fromkeys(["python", "pmml", "postgresql", "sqlite", "duckdb"], labels)
    return labels


@settings(max_examples=15)
@given(cases())
def test_every_export_of_an_imported_model_answers_as_the_predict_route(api, run_exports, case):
    rule_set, records = case
    response = api.post("/v1/models", json={"rule_set": rule_set.to_dict()})
    assume("never match" not in response.text)
    assert_agree(api, run_exports, answer(response, 201), records)


@pytest.mark.parametrize("policy", REQUESTS)
def test_every_export_of_a_trained_model_answers_as_the_predict_route(api, run_exports, penguins, policy):
    model = api.model_of(api.submit(penguins, REQUESTS[policy]))
    assert model["rule_set"]["policy"] == policy
    numbers = {column["name"] for column in penguins["columns"] if column["type"] == "number"}
    records = [
        {name: None if cell in ("", "NA") else float(cell) if name in numbers else cell for name, cell in row.items()}
        for row in csv.DictReader(io.StringIO(PENGUINS.decode()))
    ]
    assert len(set(assert_agree(api, run_exports, model, records[::3]))) == 3


def test_text_is_the_default_and_json_imports_as_the_same_model(api):
    model = api.import_model({**RULE_SET, "target": "Größe 東京"})
    text = download(api, model)
    assert (text.text, text.headers["content-type"]) == (f"{model['text']}\n", "text/plain; charset=utf-8")
    file = download(api, model, format="json")
    assert file.headers["content-disposition"] == f'attachment; filename="{model["id"]}.json"'
    assert api.import_model(file.json())["rule_set"] == model["rule_set"]


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ({"format": "xml"}, "'pmml'"),
        ({"format": "sql", "dialect": "oracle"}, "'duckdb'"),
        ({"format": "sql", "table": ""}, "table"),
        ({"dialect": "sqlite"}, "dialect: this is for SQL alone"),
        ({"format": "sql", "dialekt": "sqlite"}, "dialekt: is not a known field"),
    ],
)
def test_a_bad_export_request_names_its_cause(api, query, cause):
    assert cause in refusal(api.get(f"/v1/models/{api.import_model()['id']}/export", params=query), 422)
