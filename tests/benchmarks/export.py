"""A person with 100,000 memories: the server's memory while it exports and then erases them."""

import json
import subprocess
import threading
from contextlib import contextmanager
from time import perf_counter

import httpx2
import numpy as np
import psutil

from memory.index.embedding import default_embedder
from memory.store.episodes import Episode
from symfonic_site.processes import web_command
from tenants.keys import create_key
from tenants.people import get_or_create_person
from tenants.scope import Scope
from tests.benchmarks import corpus
from tests.benchmarks.measuring import new_scope, verdict, write_all
from tests.support.stack import free_port, process_environment
from tests.support.waiting import wait_until

COUNT, MAX_MB = 100_000, 300


class Noise:
    """No vector is exported, and an erasure costs the same whatever they say."""

    name = default_embedder().name

    def embed(self, texts):
        vectors = np.random.default_rng(0).normal(size=(len(texts), 384)).astype(np.float32)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def run():
    tenant = new_scope("export")
    ana = Scope(tenant.tenant_id, get_or_create_person(tenant, "ana").pk)
    print(f"Loading {COUNT:,} memories...", flush=True)
    texts = corpus.texts(corpus.STATEMENTS, COUNT, seed=1)
    write_all(ana, [Episode(text, thread=f"t{n // 20}") for n, text in enumerate(texts)], Noise())
    with serving(create_key(tenant, role="admin")) as (server, api):
        with peak_of(server) as exporting:
            body = api.get("/export").raise_for_status().content
        exported = len(json.loads(body)["tables"]["memory_memory"])
        claim = f"export of {exported:,} memories, {len(body) / 1e6:.0f} MB: {exporting}"
        met = verdict(claim, exported == COUNT and exporting.megabytes < MAX_MB)
        with peak_of(server) as erasing:
            query = {"user_id": "ana", "confirmation": "DELETE-export"}
            counts = api.delete("/data", params=query).raise_for_status().json()["counts"]
    erased = counts["memory_memory"]
    claim = f"erasure of {erased:,} memories, {sum(counts.values()):,} rows: {erasing}"
    return verdict(claim, erased == COUNT and erasing.megabytes < MAX_MB) and met


@contextmanager
def serving(key):
    port = free_port()
    api = httpx2.Client(
        base_url=f"http://127.0.0.1:{port}/api/v1/tenants/me",
        headers={"Authorization": f"Bearer {key}"},
        timeout=900,
        trust_env=False,
    )

    def is_up():
        try:
            return api.get("/retention").is_success
        except httpx2.TransportError:
            return False

    with api, subprocess.Popen(web_command(port), env=process_environment()) as server:
        try:
            wait_until(is_up)
            yield psutil.Process(server.pid), api
        finally:
            server.kill()


class Peak:
    megabytes = seconds = 0

    def __str__(self):
        return f"{self.seconds:.0f} s, server's peak {self.megabytes:.0f} MB, under {MAX_MB}"


@contextmanager
def peak_of(process):
    """The whole process's resident memory, read a hundred times a second."""
    peak, done, began = Peak(), threading.Event(), perf_counter()

    def watch():
        while not done.wait(0.01):
            peak.megabytes = max(peak.megabytes, process.memory_info().rss / 1e6)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield peak
    finally:
        done.set()
        watcher.join()
        peak.seconds = perf_counter() - began
