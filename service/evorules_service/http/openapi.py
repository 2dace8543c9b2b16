"""Examples and problems in the OpenAPI document."""

from typing import Any

from fastapi import FastAPI
from fastapi.routing import iter_route_contexts

from evorules_service.http.problems import MEDIA_TYPE, Problem

_PROBLEM = {
    "description": "A problem, as in RFC 9457.",
    "content": {
        MEDIA_TYPE: {
            "schema": {"$ref": "#/components/schemas/Problem"},
            "example": Problem(
                title="Unprocessable Entity",
                status=422,
                detail="The table has no column 'specie'. Did you mean 'species'?",
            ).model_dump(),
        }
    },
}


def example(value: object, status: int = 200, media_type: str = "application/json") -> dict[int | str, dict[str, Any]]:
    """Returns a route's `responses` with one example."""
    return {status: {"content": {media_type: {"example": value}}}}


def listing(item: object) -> dict[int | str, dict[str, Any]]:
    return example({"items": [item], "next": None})


def complete_openapi(app: FastAPI) -> None:
    """Declares problems in place of FastAPI's own 422."""
    generate = app.openapi

    def openapi() -> dict[str, Any]:
        document = generate()
        schemas = document["components"]["schemas"]
        schemas["Problem"] = Problem.model_json_schema(ref_template="#/components/schemas/{model}")
        schemas.update(schemas["Problem"].pop("$defs"))
        for unused in ("HTTPValidationError", "ValidationError"):
            schemas.pop(unused, None)
        for operations in document["paths"].values():
            for operation in operations.values():
                operation["responses"].pop("422", None)
                operation["responses"].update({"4XX": _PROBLEM, "503": _PROBLEM, "507": _PROBLEM})
        _restore_nulls(app, document)
        return document

    app.openapi = openapi  # type: ignore[method-assign]


def _restore_nulls(app: FastAPI, document: dict[str, Any]) -> None:
    """Puts the examples into the document again, since FastAPI drops every null from it, those in examples too."""
    for route in iter_route_contexts(app.routes):
        for status, response in getattr(route, "responses", {}).items():
            for method in route.methods or ():
                operation = document["paths"].get(route.path_format, {}).get(method.lower())
                for media_type, content in response.get("content", {}).items() if operation else ():
                    if "example" in content:
                        operation["responses"][str(status)]["content"][media_type]["example"] = content["example"]
