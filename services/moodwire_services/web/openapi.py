"""What `/openapi.json` says beyond what FastAPI finds: bodies that are read by hand, errors and keys."""

from typing import Any

from fastapi import FastAPI
from pydantic import BaseModel

from moodwire_services.web.answers import Error
from moodwire_services.web.guard import OPEN_PATHS

_REFERENCE = "#/components/schemas/{model}"
_ERRORS = {
    400: "The request was cut short.",
    401: "The server needs a key.",
    403: "The key may only read, or the request comes from another origin's page.",
    404: "There is no such thing.",
    413: "The request is too large.",
    422: "The request cannot be accepted as it is.",
    429: "The server is overloaded; see Retry-After.",
    503: "The store or the broker failed. Nothing was acknowledged.",
}
# Not as `model`, which would give an error the media type of its route's own answer.
_ERROR_CONTENT = {"application/json": {"schema": {"$ref": _REFERENCE.format(model=Error.__name__)}}}
ERROR_RESPONSES: dict[int | str, dict[str, Any]] = {
    status: {"description": description, "content": _ERROR_CONTENT} for status, description in _ERRORS.items()
}
_KEYS = {
    "bearer": {"type": "http", "scheme": "bearer"},
    "header": {"type": "apiKey", "in": "header", "name": "X-API-Key"},
}


def body_of(model: type[BaseModel], *, required: bool = True) -> dict[str, Any]:
    """A route's `openapi_extra`. Bodies are read by hand, so that they are bounded and each item fails on its own."""
    schema = model.model_json_schema(ref_template=_REFERENCE)
    return {"requestBody": {"required": required, "content": {"application/json": {"schema": schema}}}}


def complete_openapi(app: FastAPI) -> None:
    generate = app.openapi

    def openapi() -> dict[str, Any]:
        if app.openapi_schema is None:
            _complete(generate())
        return generate()

    app.openapi = openapi  # type: ignore[method-assign]


def _complete(document: dict[str, Any]) -> None:
    components = document["components"]
    components["securitySchemes"] = _KEYS
    components["schemas"][Error.__name__] = Error.model_json_schema()
    for path, operations in document["paths"].items():
        for operation in operations.values():
            if path not in OPEN_PATHS:
                operation["security"] = [{name: []} for name in _KEYS]
            if "requestBody" in operation:  # its models move to where a client generator looks for them
                body = operation["requestBody"]["content"]["application/json"]
                schema = dict(body["schema"])
                components["schemas"] |= schema.pop("$defs", {}) | {schema["title"]: schema}
                body["schema"] = {"$ref": _REFERENCE.format(model=schema["title"])}
