"""A search server that fails on demand, which a real one cannot. tests/opensearch has the real one."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_ITEM_ERRORS = {  # for a batch's first item
    "first is busy": {"status": 429, "error": {"type": "rejected", "reason": "queue is full"}},
    "no write index": {"status": 400, "error": {"type": "illegal_argument_exception", "reason": "no write index"}},
}


class StandIn(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.documents, self.positions, self.logins = {}, {}, set()
        self.bulk_sizes = []
        self.bulk_troubles = []  # one for each coming bulk call: a status, "hang up", a key of _ITEM_ERRORS, or None
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def urls(self):
        return {document["url"] for document in self.documents.values()}

    def bulk(self, body):
        trouble = self.bulk_troubles.pop(0) if self.bulk_troubles else None
        if trouble not in (None, *_ITEM_ERRORS):
            return trouble, {}
        items = []
        lines = map(json.loads, body.splitlines())
        for line in lines:
            ((action, address),) = line.items()
            document = next(lines) if action == "index" else None
            if trouble and not items:
                items.append({action: _ITEM_ERRORS[trouble]})
                continue
            self.documents.pop(address["_id"], None)
            self.documents |= {address["_id"]: document} if document else {}
            items.append({action: {"status": 200}})
        self.bulk_sizes.append(len(items))
        return 200, {"items": items}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if "/_settings" in self.path:
            self._answer(200, {"intranet": {"settings": {"index": {"uuid": "only"}}}})
        elif self.path in self.server.positions:
            self._answer(200, {"_source": self.server.positions[self.path]})
        else:
            self._answer(404, {})

    def do_PUT(self):
        self.server.positions[self.path.partition("?")[0]] = json.loads(self._body())
        self._answer(200, {})

    def do_POST(self):
        if "/_bulk" in self.path:
            self._answer(*self.server.bulk(self._body()))
            return
        self._body()
        if "/_delete_by_query" in self.path:
            self.server.documents.clear()
        self._answer(200, {"hits": {"hits": []}})

    def log_message(self, *_):
        """Keeps the requests out of the captured output."""

    def _body(self):
        return self.rfile.read(int(self.headers["Content-Length"]))

    def _answer(self, status, body):
        self.server.logins.add(self.headers["Authorization"])
        if status != "hang up":
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())
