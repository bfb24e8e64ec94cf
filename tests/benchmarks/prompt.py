"""The share of each question's evidence that is in the request of a real turn."""

import os
from collections import Counter
from contextlib import contextmanager
from datetime import timedelta
from statistics import mean

import numpy as np
import time_machine
from django.test import override_settings
from django.utils import timezone

from agents.runs.control import start_run
from agents.runs.conversations import delete_conversation
from agents.worker.runner import perform_run
from memory.consolidation.runner import consolidate
from memory.text.passages import split_text
from memory.text.words import terms
from tenants.scope import Scope
from tests.benchmarks.histories import EMBEDDER, new_person, read_histories
from tests.benchmarks.measuring import verdict
from tests.support.model_server import ModelServer, Reply

MAX_TOKENS = 1500
BASELINE_BUDGETS = (600, MAX_TOKENS)
TARGETS = {"prefeval": 0.93, "beam": 0.75, "realtalk": 0.78, "locomo": 0.88}  # By the file's name.


def run(*paths, nights=0):
    columns = ["Set", "Questions", "In the request", "Tokens added"]
    columns += [f"Baseline, {each:,} tokens" for each in BASELINE_BUDGETS]
    columns += [f"After {nights} nights"] * bool(nights)
    print(f"| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
    claims = []
    with loopback_model() as model:
        for path in paths:
            name, histories = path.stem, read_histories(path)
            for history in histories:
                history.write()
            share, tokens = measure(model, histories)
            plain = np.mean([row for history in histories for row in baseline(history)], axis=0)
            count = sum(len(history.questions) for history in histories)
            cells = [name, f"{count:,}", f"{share:.3f}", f"{tokens:,.0f}"]
            cells += [f"{each:.3f}" for each in plain]
            if target := TARGETS.get(name):
                claim = f"{name}: at least {target} within {MAX_TOKENS:,} tokens"
                claims.append((claim, share >= target and tokens <= MAX_TOKENS))
            if nights:
                changes, after = measure_after_sleep(model, histories, nights)
                cells.append(f"{after:.3f}")
                claims.append((f"{name}: no lower after {changes:,} changes", after >= share))
            print(f"| {' | '.join(cells)} |", flush=True)
    verdicts = [verdict(*each) for each in claims]
    return all(verdicts)


def measure_after_sleep(model, histories, nights):
    """Deep Sleep runs with no model."""
    start, changes = timezone.now(), 0
    for night in range(1, nights + 1):
        with time_machine.travel(start + timedelta(days=night)):
            reports = [consolidate(Scope(each.scope.tenant_id)) for each in histories]
        assert {report.status for report in reports} == {"completed"}
        changes += sum(report.changes for report in reports)
    with time_machine.travel(start + timedelta(days=nights)):
        return changes, measure(model, histories)[0]


@contextmanager
def loopback_model():
    with ModelServer() as model, override_settings(SYMFONIC_MODEL="compatible:loopback"):
        os.environ.update(OPENAI_BASE_URL=f"{model.url}/v1", OPENAI_API_KEY="loopback")
        model.responder = lambda body: Reply("Noted.")
        yield model


def measure(model, histories):
    """The mean share, and the mean tokens beyond those of a person with no memories."""
    shares, tokens = [], []
    empty = len(request_for(model, new_person(), "?").encode()) - len("?")
    for history in histories:
        for question, evidence in history.questions:
            request = request_for(model, history.scope, question).removesuffix(question)
            shares.append(history.share(evidence, request))
            tokens.append((len(request.encode()) - empty) / 4)
    return mean(shares), mean(tokens)


def request_for(model, scope, message):
    """The text that the model gets in a new conversation, which is then deleted."""
    run = start_run(scope, message=message, wake_worker=False)
    perform_run(run.tenant_id, run.pk)
    delete_conversation(scope, conversation_id=run.conversation_id)
    return "\n".join(each["content"] for each in model.requests.pop()["messages"])


def baseline(history):
    """Standardised cosine and BM25 over passages, one passage a message, to fill each budget."""
    passages = [
        (name, turn["text"][start:end])
        for name, turn in history.turns.items()
        for start, end in split_text(turn["text"], 520)
    ]
    speakers = [history.turns[name]["speaker"] for name, _ in passages]
    texts = [
        text if speaker in ("user", "assistant") else f"{speaker}: {text}"
        for speaker, (_, text) in zip(speakers, passages, strict=True)
    ]
    vectors, counts = EMBEDDER.embed(texts), [Counter(terms(text)) for text in texts]
    handicap = 2.5 * (np.array(speakers) == "assistant")
    for question, evidence in history.questions:
        cosines = vectors @ EMBEDDER.embed([question])[0]
        scores = _standardised(cosines) + 0.6 * _standardised(_bm25(question, counts)) - handicap
        best = {}
        for place in np.argsort(-scores):
            best.setdefault(passages[place][0], texts[place])
        yield [history.share(evidence, _fill(best.values(), each)) for each in BASELINE_BUDGETS]


def _fill(texts, tokens):
    kept, room = [], 4 * tokens
    for text in texts:
        if len(text.encode()) <= room:
            kept.append(text)
            room -= len(text.encode())
    return "\n".join(kept)


def _standardised(values):
    return (values - values.mean()) / (values.std() or 1)


def _bm25(question, counts):
    lengths = np.array([each.total() for each in counts])
    table = np.array([[each[term] for each in counts] for term in set(terms(question)) or [""]])
    idf = np.log((len(counts) + 1) / ((table > 0).sum(1) + 0.5))
    return idf @ (table * 2.2 / (table + 0.3 + 0.9 * lengths / lengths.mean()))
