"""Processor time for a turn on LangGraph, with the same embedder, model and 10,000 memories."""

import json
import subprocess
import venv
from pathlib import Path
from tempfile import TemporaryDirectory

from django.conf import settings
from psycopg.conninfo import make_conninfo

from memory.index.embedding import LOCAL_WEIGHTS, LocalEmbedder, downloaded_files
from symfonic_site.services.postgres import Postgres
from tests.benchmarks import corpus
from tests.benchmarks.paced_model import PacedModel
from tests.benchmarks.shop import MEMORIES
from tests.support.stack import process_environment

PACKAGES = "langgraph langgraph-checkpoint-postgres langchain-openai psycopg[binary] fastembed"
TURNS, WARM_UP = 60, 5
QUIET = {"LANGSMITH_TRACING": "false", "ORT_DISABLE_TELEMETRY": "1", "HF_HUB_OFFLINE": "1"}


def run():
    texts, environment = corpus.texts(corpus.STATEMENTS, MEMORIES, seed=1), process_environment()
    with TemporaryDirectory() as folder, PacedModel() as model:
        venv.create(folder, with_pip=True)
        python = f"{folder}/bin/python"
        subprocess.run([python, "-m", "pip", "install", "-qq", *PACKAGES.split()], check=True)
        job = {
            "database": own_database(),
            "model": f"{model.url}/v1",
            "embedder": LocalEmbedder.name,
            "weights": LOCAL_WEIGHTS,
            "folder": str(downloaded_files(settings.SYMFONIC_MODEL_CACHE)),
            "texts": texts,
            "vectors": [each.tolist() for each in corpus.vectors(texts)],
            "questions": corpus.texts(corpus.QUESTIONS, TURNS + WARM_UP, seed=2),
            "warm_up": WARM_UP,
        }
        command = [python, "-P", Path(__file__).with_name("langgraph_turns.py")]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, env=environment | QUIET, **pipes) as peer:
            print(json.dumps(job), file=peer.stdin, flush=True)
            assert peer.stdout.readline() == "ready\n"
            before = postgres_seconds()
            print(file=peer.stdin, flush=True)
            own, database = float(peer.stdout.readline()), postgres_seconds() - before
    print(f"ms for a turn: {1000 * own / TURNS:.0f}, and {1000 * database / TURNS:.0f} in Postgres")
    return True


def own_database():
    """libpq does not read the socket's folder from the URL that Django does."""
    own = settings.DATABASES["default"]
    assert own["HOST"]
    return make_conninfo(host=own["HOST"], port=own["PORT"], user=own["USER"], dbname=own["NAME"])


def postgres_seconds():
    server = Postgres().main_process()
    return sum(sum(each.cpu_times()[:4]) for each in (server, *server.children()))
