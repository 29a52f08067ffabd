"""The answers that every service gives."""

from typing import Any

import orjson
from pydantic import BaseModel
from starlette.responses import Response


class Error(BaseModel):
    error: str


class Probe(BaseModel):
    status: str
    failing: list[str] = []


class Json(Response):
    """For the routes whose answers are too many or too large to pass through their models."""

    media_type = "application/json"

    def render(self, content: Any) -> bytes:
        return orjson.dumps(content)


def refusal(status: int, message: str, headers: dict[str, str] | None = None) -> Json:
    # A message may quote the input that it refuses.
    return Json({"error": message.encode(errors="replace").decode()}, status, headers)
