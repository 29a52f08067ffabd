"""Just enough of Schema Registry's REST API for confluent-kafka's own serialisers to register with."""

import json
import threading
import uuid
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        subject = unquote(urlsplit(self.path).path.split("/")[2])
        schema = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        number = len(self.server.schemas) + 1
        self.server.schemas.append(
            schema | {"id": number, "guid": str(uuid.UUID(int=number)), "subject": subject, "version": 1}
        )
        self.answer(200, self.server.schemas[-1])

    def do_GET(self):
        self.server.authorizations.append(self.headers["Authorization"])
        url = urlsplit(self.path)
        steps = list(map(unquote, url.path.split("/")))
        field, wanted = ("subject", steps[2]) if steps[1] == "subjects" else (steps[2][:-1], steps[-1])
        schema = next((schema for schema in self.server.schemas if str(schema.get(field)) == wanted), None)
        if self.server.failure:
            self.answer(self.server.failure, {"error_code": self.server.failure, "message": "failed"})
        elif schema is None:
            self.answer(404, {"error_code": 40403, "message": "Schema not found"})
        elif schema.get("schemaType") == "PROTOBUF" and parse_qs(url.query).get("format") != ["serialized"]:
            self.answer(200, schema | {"schema": 'syntax = "proto3";'})  # a real one gives the source text here
        else:
            self.answer(200, schema)

    def answer(self, status, body):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *arguments):
        pass


@contextmanager
def schema_registry():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.schemas, server.authorizations, server.failure = [], [], None
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
