"""An OpenAI-compatible embeddings endpoint on the loopback address."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np

from memory.index.embedding import default_embedder


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append({"key": self.headers["Authorization"], **body})
        texts = body["input"]
        # A shared direction puts every cosine above 0.7, as some real models do.
        vectors = np.hstack([default_embedder().embed(texts), np.full((len(texts), 4), 0.9)])
        data = [{"index": at, "embedding": row} for at, row in enumerate(vectors.tolist())]
        del data[0]["index"]  # As Gemini does.
        answer = json.dumps({"data": data[::-1], "usage": {"prompt_tokens": len(texts)}}).encode()
        self.send_response(self.server.status(texts))
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)

    def log_message(self, *args):
        pass


@contextmanager
def embedding_server(settings):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.status = [], lambda texts: 200
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        settings.SYMFONIC_EMBEDDER = "openai:narrow"
        settings.SYMFONIC_EMBEDDER_BASE_URL = f"http://127.0.0.1:{server.server_port}/v1"
        yield server
        server.shutdown()
