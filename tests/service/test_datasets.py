import hashlib
from concurrent.futures import ThreadPoolExecutor, wait
from signal import SIGSTOP

import pytest

from evorules_service.datasets import parser as parser_process
from evorules_store import files
from evorules_store.queries import datasets
from evorules_store.tables import File
from tests.harness.api import PENGUINS, answer, refusal
from tests.harness.processes import is_alive, wait_until
from tests.store.rows import count, write

TABLE = {"file": ("t.csv", b"zip,y\n1,a\n2,b\n")}


def test_an_upload_is_profiled_and_can_be_read_again(api, penguins):
    assert (penguins["name"], penguins["rows"]) == ("penguins.csv", 344)
    assert penguins["sha256"] == hashlib.sha256(PENGUINS).hexdigest()
    columns = {column["name"]: (column["type"], column["missing"]) for column in penguins["columns"]}
    assert (columns["species"], columns["body_mass_g"]) == (("category", 0), ("number", 2))
    assert answer(api.get(f"/v1/datasets/{penguins['id']}")) == penguins


def test_a_forms_options_are_used_and_kept(api):
    fields = {"name": "zips", "types": '{"zip": "category"}', "missing": ["2", "x"], "sheet": ""}
    dataset = api.upload(b"zip,y\n1,a\n2,b\n", **fields)
    assert (dataset["name"], dataset["columns"][0]["type"], dataset["columns"][0]["missing"]) == ("zips", "category", 1)
    assert dataset["options"] == {"types": {"zip": "category"}, "missing": ["2", "x"]}


def test_json_records_are_a_dataset_that_trains(api):
    records = [{"x": number, "zip": number % 3, "y": number > 9} for number in [*range(20)] * 3]
    body = {"records": records, "name": "small", "types": {"zip": "category"}}
    dataset = answer(api.post("/v1/datasets", json=body), 201)
    assert (dataset["name"], dataset["rows"], dataset["columns"][1]["type"]) == ("small", 60, "category")
    assert sorted(api.model_of(api.submit(dataset, target="y"))["rule_set"]["labels"]) == ["false", "true"]


def test_a_file_of_several_chunks_is_kept_whole(api, shared_site):
    content = b"x,y\n" + b"".join(b"%d,%s\n" % (row, b"ab"[row % 2 :] * 40) for row in range(80_000))
    database = shared_site.database
    file = files.describe(database, write(database, datasets.get, api.upload(content)["id"]).file_id)
    assert file.chunks == 2
    assert b"".join(files.read(database, file)) == content


@pytest.mark.parametrize(
    ("request_", "status", "cause"),
    [
        ({"files": {"file": ("t.csv", b"")}}, 422, "empty"),
        ({"files": {"table": ("t.csv", b"x\n1\n")}}, 422, "file"),
        ({"files": {"file": (None, b"x\n1\n")}}, 422, "as a file"),
        ({"files": TABLE, "data": {"seperator": ";"}}, 422, "seperator"),
        ({"files": TABLE, "data": {"header_row": "first"}}, 422, "header_row"),
        ({"files": TABLE, "data": {"name": ["a", "b"]}}, 422, "twice"),
        ({"files": TABLE, "data": {"name": "a\0b"}}, 422, "NUL"),
        ({"files": TABLE, "data": {"types": '{"\\ud800": "number"}'}}, 422, "types"),
        ({"files": TABLE, "data": {"types": '{"zap": "number"}'}}, 422, "zap"),
        ({"json": {"records": []}}, 422, "no records"),
        ({"json": {"rows": [{"x": 1}]}}, 422, "records"),
        ({"json": {"records": [{"x": 1}], "nam": "t"}}, 422, "nam"),
        ({"content": b"x,y\n1,a\n"}, 415, "multipart/form-data"),
        ({"content": b"nonsense", "headers": {"Content-Type": "multipart/form-data; boundary=b"}}, 400, "multipart"),
    ],
)
def test_a_bad_upload_names_its_cause_and_stores_nothing(api, shared_site, request_, status, cause):
    before = count(shared_site.database, File)
    assert cause in refusal(api.post("/v1/datasets", **request_), status)
    assert count(shared_site.database, File) == before


def test_lists_come_in_pages_newest_first(api):
    ids = [api.upload(b"x\n1\n")["id"] for _ in range(3)]
    assert [dataset["id"] for dataset in api.items("datasets", limit=2)][:3] == ids[::-1]
    assert "cursor" in refusal(api.get("/v1/datasets", params={"cursor": "nonsense"}), 422)
    assert "limit" in refusal(api.get("/v1/datasets", params={"limit": 0}), 422)


def test_a_parser_that_dies_or_hangs_costs_only_its_upload(site):
    service = site.serve("--no-worker", max_parse_seconds=8)
    api, model = service.api, service.api.import_model()

    def frozen_parser():
        api.upload()
        [parser] = wait_until(lambda: service.descendants("datasets.parser"))
        parser.send_signal(SIGSTOP)
        return parser

    with ThreadPoolExecutor() as pool:
        parser = frozen_parser()
        upload = pool.submit(api.post, "/v1/datasets", files=TABLE)
        assert not wait([upload], timeout=2).done
        assert api.predict(model["id"], {"months": 30, "purpose": "car"})["predictions"][0]["label"] == "bad"
        parser.kill()
        assert "crashed" in refusal(upload.result(), 422)

    parser = frozen_parser()
    assert "EVORULES_MAX_PARSE_SECONDS" in refusal(api.post("/v1/datasets", files=TABLE), 422)
    assert not is_alive(parser)
    assert api.upload()["rows"] == 344


def test_a_parsers_fault_is_told_without_what_it_quotes(monkeypatch):
    monkeypatch.setattr(parser_process, "read_dataset", lambda data, *_: float(data))
    fault = parser_process._answer(b"hush", {"for": "profile", "filename": "t", "options": {}, "limits": {}})["fault"]
    assert fault.endswith("ValueError")
    assert "hush" not in fault
