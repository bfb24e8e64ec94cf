"""A client's three ways to hold a conversation. Each call may be made again after a break."""

import json

import httpx2
from websockets.exceptions import WebSocketException
from websockets.sync.client import connect

from agents.models import WORKING
from tests.agents.pages.members import send
from tests.faults.cluster import TIMEOUT
from tests.support.turns import frames


class Broken(Exception):
    """The server did not say what became of the request."""


class Refused(Exception):
    """It said no. The argument is its error."""


BREAKS = (Broken, httpx2.TransportError, WebSocketException, OSError)


class Waiting:
    """Posts a message, and waits for the run."""

    def __init__(self, cluster, account, web):
        self.cluster, self.account, self.web = cluster, account, web
        self.conversation_id = self.last_run_id = None
        self.http = httpx2.Client(
            headers={"Authorization": f"Bearer {account.key}"},
            timeout=TIMEOUT,
            trust_env=False,
            verify=False,  # It speaks plain HTTP, and certificates are slow to load.
        )

    def send(self, turn):
        return self._run(turn, self.http.post(self._url("/chat"), **self._message(turn)))

    def decide(self, turn, token):
        turn.streamed = None
        response = self.http.post(self._url(f"/resume/{token}"), json={"approved": turn.approves})
        if turn.breaks and response.status_code == 409:
            assert response.json()["error"]["code"] == "pause_used", response.text
            response = self.http.get(self._url(f"/runs/{turn.run['id']}"))
        return self._run(turn, response)

    def stop(self, turn):
        return self._run(turn, self.http.post(self._url(f"/runs/{turn.run['id']}/cancel")))

    def hang_up(self):
        """The next call goes to the other web process, as a load balancer would send it."""
        self.web = next(name for name in self.cluster.ports if name != self.web)

    def close(self):
        self.hang_up()
        self.http.close()

    def _url(self, path):
        return f"http://{self.cluster.address(self.web)}/api/v1{path}"

    def _message(self, turn):
        body = {"message": turn.message, "conversation_id": self.conversation_id}
        return {"json": body, "headers": {"Idempotency-Key": str(turn.number)}}

    def _run(self, turn, response):
        if response.is_server_error:
            raise Broken
        body = response.json()
        run = body if response.is_success else body.get("run")
        if run is None:
            raise Refused(body["error"])
        turn.run_ids.add(run["id"])
        if run["status"] in WORKING:
            raise Broken
        return run


class Streaming(Waiting):
    """Reads server-sent events, and after a break goes on from the last one."""

    _read = None, ""

    def send(self, turn):
        request = self._message(turn)
        request["headers"]["Last-Event-ID"] = self._read[1] if self._read[0] is turn else ""
        with self.http.stream("POST", self._url("/stream/typed"), **request) as response:
            if not response.is_success:
                response.read()
                return self._run(turn, response)
            turn.run_ids.add(response.headers["X-Run-Id"])
            for cursor, kind, fields in frames(response):
                if kind == "response_complete":
                    return fields
                self._read = turn, cursor
                turn.read(kind, fields)
        raise Broken


class Socket(Waiting):
    """Begins over HTTP, as the chat page does, and then keeps one websocket open."""

    _socket = None

    def send(self, turn):
        if self.conversation_id is None:
            return super().send(turn)
        return self._ask(turn, "message", message=turn.message, key=str(turn.number))

    def decide(self, turn, token):
        if self.conversation_id is None:
            return super().decide(turn, token)
        return self._ask(turn, "approve" if turn.approves else "decline", token=token)

    def hang_up(self):
        super().hang_up()
        if self._socket:
            self._socket.close()
            self._socket = None

    def _ask(self, turn, kind, **fields):
        self._socket = self._socket or self._connect()
        send(self._socket, kind, **fields)
        run_id, runs = None, {}
        while run_id not in runs:  # The run may end before the reply that names it.
            try:
                frame = json.loads(self._socket.recv(TIMEOUT))
            except TimeoutError:
                raise AssertionError(f"The socket fell silent on {turn}.") from None
            if frame["type"] == "accepted":
                turn.run_ids.add(run_id := frame["run_id"])
            elif frame["type"] == "error":
                if not (turn.breaks and frame["error"]["code"] == "pause_used"):
                    raise Refused(frame["error"])
                run_id = turn.run["id"]
            elif frame["type"] != "response_complete":
                turn.read(frame["type"], frame)
            elif kind == "message" or frame["run"]["status"] != "paused":
                runs[frame["run_id"]] = frame["run"]
        return runs[run_id]

    def _connect(self):
        address = self.cluster.address(self.web)
        return connect(
            f"ws://{address}/ws/chat/{self.conversation_id}?format=json&after={self.last_run_id}",
            origin=f"http://{address}",
            additional_headers={"Cookie": f"sessionid={self.account.session_key}"},
            proxy=None,
            open_timeout=TIMEOUT,
            ping_interval=None,
            max_queue=None,
        )
