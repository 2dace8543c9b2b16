"""The programs that run an export. Java starts once for all of these tests."""

import os
import shutil
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import duckdb
import psycopg
import pytest

from evorules.exports.formats import export
from evorules.exports.sql.dialects import DIALECTS
from tests.engine.exports.databases import Database


@pytest.fixture(scope="module", params=list(DIALECTS))
def engine(request):
    if request.param == "postgresql":
        connection = psycopg.connect(request.getfixturevalue("postgresql").new_database(), autocommit=True)
    else:
        connection = sqlite3.connect(":memory:") if request.param == "sqlite" else duckdb.connect(config={"threads": 1})
    with closing(connection):
        yield Database(request.param, connection)


class Evaluator:
    """JPMML, in a Java process of its own. Each document is first checked against the schema that JPMML ships."""

    def __init__(self, library, backend):
        self._library, self._backend = library, backend
        self._java = backend.gateway.jvm
        (jar,) = Path(library.__file__).parent.glob("dependencies/pmml-model-[0-9]*.jar")
        with zipfile.ZipFile(jar) as archive:
            schema = self._source(archive.read("pmml.xsd"))
        factory = self._java.javax.xml.validation.SchemaFactory.newInstance("http://www.w3.org/2001/XMLSchema")
        self._validator = factory.newSchema(schema).newValidator()

    def _source(self, content):
        return self._java.javax.xml.transform.stream.StreamSource(self._java.java.io.ByteArrayInputStream(content))

    def validate(self, content):
        self._validator.validate(self._source(content))

    def load(self, rule_set, outputs=None):
        return self.open(export(rule_set, "pmml", outputs=outputs).content.encode())

    def open(self, content):
        self.validate(content)
        return self._library.make_evaluator(content, self._backend)

    def predict(self, rule_set, records):
        model = self.load(rule_set)
        return [model.evaluate(record, nan_as_missing=False)["prediction"] for record in records]


def java_library(name):
    if not shutil.which("java"):
        pytest.skip("Java is not installed")
    # Its optimising compiler would cost more time than these short runs get back.
    os.environ.setdefault("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
    return pytest.importorskip(name)


@pytest.fixture(scope="package")
def pmml4s():
    """A second evaluator, which shares no code with JPMML. Gives a function that predicts records."""
    pypmml = java_library("pypmml")

    def predict(rule_set, records):
        model = pypmml.Model.fromString(export(rule_set, "pmml").content)
        return [model.predict(record)["prediction"] for record in records]

    yield predict
    pypmml.PMMLContext.shutdown()


@pytest.fixture(scope="package")
def evaluator():
    jpmml_evaluator = java_library("jpmml_evaluator")
    backend = jpmml_evaluator.make_backend("py4j")
    yield Evaluator(jpmml_evaluator, backend)
    backend.destroyGateway()
