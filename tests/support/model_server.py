"""A loopback server that stands in for a hosted model, behind the real SDKs."""

import json
import select
import threading
from collections import deque
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.model_wire import CUT, HOLD, PROTOCOLS, Reply

__all__ = ["ModelServer", "Reply"]


class ModelServer:
    """Speaks streaming Anthropic Messages, OpenAI Responses and Chat Completions at `url`.

    It answers from the script, then from `responder(body)`, and then with a 400.
    `requests` holds each request's body, and `headers` its headers. `holding` is set when a reply
    reaches its `hold`, and `hung_up` when a client leaves a reply that is held.
    Extraction runs at its own pace, so it stays out of all that: `extractor(input)` answers it,
    by default with no facts, and `extractions` holds each input.
    """

    def __init__(self):
        self._lock = threading.Lock()
        self._abandoned = threading.Event()
        self.reset()

    def __enter__(self):
        self._http = _Server(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self._abandoned.set()
        self._http.shutdown()
        self._http.server_close()

    def script(self, *replies):
        with self._lock:
            self._replies.extend(replies)

    def reset(self):
        """Forget the script, the responder and the requests, and drop replies that are held."""
        with self._lock:
            self._abandoned.set()
            self._abandoned = threading.Event()
            self._replies = deque()
            self.responder = None
            self.extractor = lambda shown: Reply('{"facts": []}')
            self.extractions = []
            self.pages = {}  # JSON by path, for GET.
            self.requests = []
            self.headers = []
            self.holding = threading.Event()
            self.hung_up = threading.Event()

    def _answer(self, body, headers):
        shape = body.get("response_format", {}).get("json_schema", {}).get("schema", {})
        if shape.get("title") == "Findings":
            shown = json.loads(body["messages"][-1]["content"])
            self.extractions.append(shown)
            return self.extractor(shown)
        with self._lock:
            self.requests.append(body)
            self.headers.append({name.lower(): value for name, value in headers.items()})
            if self._replies:
                return self._replies.popleft()
            responder = self.responder
        if responder:
            return responder(body)
        return Reply(status=400, error="The model server's script ran out.")


class _Server(ThreadingHTTPServer):
    request_queue_size = 512


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"  # Chunks let a client tell a broken stream from an ended one.
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, *args):
        pass

    def do_GET(self):
        page = self.server.owner.pages.get(self.path)
        content = json.dumps(page).encode()
        headers = {"Content-Type": "application/json", "Content-Length": len(content)}
        self.start(Reply(status=200 if page else 404), headers)
        self.wfile.write(content)

    def do_POST(self):
        owner = self.server.owner
        self.abandoned, self.holding, self.hung_up = owner._abandoned, owner.holding, owner.hung_up
        length = int(self.headers["Content-Length"])
        if len(content := self.rfile.read(length)) < length:
            raise ConnectionAbortedError
        body = json.loads(content)
        protocol = PROTOCOLS[self.path.rpartition("/")[2]]
        reply = owner._answer(body, self.headers)
        if reply.status == 200:
            self.stream(reply, protocol, body["model"])
        else:
            self.refuse(reply)

    def start(self, reply, headers):
        self.send_response(reply.status)
        for name, value in (headers | {"Connection": "close"} | reply.headers).items():
            self.send_header(name, value)
        self.end_headers()

    def refuse(self, reply):
        error = {"type": reply.error_type, "code": reply.error_type, "message": reply.error}
        content = json.dumps({"type": "error", "error": error}).encode()
        self.start(reply, {"Content-Type": "application/json", "Content-Length": len(content)})
        self.wfile.write(content)

    def stream(self, reply, protocol, model):
        self.start(reply, {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"})
        for frame in protocol.frames(reply, model) if reply.frames is None else reply.frames:
            if frame is HOLD:
                self.wait_for(reply.hold)
            elif frame is not CUT:
                self.send_frame(frame)
            elif reply.cut == "broken":
                return
            elif reply.cut:
                if reply.cut == "overloaded":
                    self.send_frame(protocol.overloaded)
                break
        self.send_frame(b"")

    def send_frame(self, frame):
        if isinstance(frame, dict):
            name = f"event: {frame['type']}\n" if "type" in frame else ""
            frame = f"{name}data: {json.dumps(frame)}\n\n".encode()
        self.wfile.write(b"%x\r\n%b\r\n" % (len(frame), frame))

    def wait_for(self, hold):
        if hold is None:
            return
        self.holding.set()
        # The client has sent all that it will, so anything to read now is its goodbye.
        goodbye = select.poll()
        goodbye.register(self.connection, select.POLLIN)
        while not hold.wait(0.05):
            if goodbye.poll(0):
                self.hung_up.set()
                raise ConnectionAbortedError
            if self.abandoned.is_set():
                raise ConnectionAbortedError
