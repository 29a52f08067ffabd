from typing import Any

import orjson
from starlette.responses import Response


class Json(Response):
    media_type = "application/json"

    def render(self, content: Any) -> bytes:
        return orjson.dumps(content)


def refusal(status: int, message: str, headers: dict[str, str] | None = None) -> Json:
    # A message may quote the input that it refuses.
    return Json({"error": message.encode(errors="replace").decode()}, status, headers)
