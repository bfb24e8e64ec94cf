"""The share of each question's evidence that is in the request of a real turn."""

import os
from collections import Counter
from contextlib import contextmanager
from statistics import mean

import numpy as np
from django.test import override_settings

from agents.runs.control import start_run
from agents.runs.conversations import delete_conversation
from agents.worker.runner import perform_run
from memory.index.embedding import default_embedder
from memory.text.passages import split_text
from memory.text.words import terms
from tests.benchmarks.histories import new_person, read_histories
from tests.benchmarks.measuring import verdict
from tests.support.model_server import ModelServer, Reply

MAX_TOKENS = 1500
BASELINE_BUDGETS = (600, MAX_TOKENS)
TARGETS = {"prefeval": 0.93, "beam": 0.75, "realtalk": 0.78, "locomo": 0.88}  # By the file's name.


def run(*paths):
    budgets = " | ".join(f"Baseline, {each:,} tokens" for each in BASELINE_BUDGETS)
    print(f"| Set | Questions | In the request | Tokens added | {budgets} |\n{'|---' * 6}|")
    results = {}
    with loopback_model() as model:
        for path in paths:
            histories = read_histories(path)
            for history in histories:
                history.write()
            shares, tokens = measure(model, histories)
            plain = np.mean([row for history in histories for row in baseline(history)], axis=0)
            cells = [path.stem, len(shares), f"{mean(shares):.3f}", f"{mean(tokens):,.0f}"]
            cells += [f"{each:.3f}" for each in plain]
            print(f"| {' | '.join(map(str, cells))} |", flush=True)
            results[path.stem] = mean(shares), mean(tokens)
    verdicts = [
        verdict(
            f"{name}: at least {TARGETS[name]} within {MAX_TOKENS:,} tokens",
            share >= TARGETS[name] and tokens <= MAX_TOKENS,
        )
        for name, (share, tokens) in results.items()
        if name in TARGETS
    ]
    return all(verdicts)


@contextmanager
def loopback_model():
    with ModelServer() as model, override_settings(SYMFONIC_MODEL="compatible:loopback"):
        os.environ.update(OPENAI_BASE_URL=f"{model.url}/v1", OPENAI_API_KEY="loopback")
        model.responder = lambda body: Reply("Noted.")
        yield model


def measure(model, histories):
    """For each question, its share, and the tokens beyond those of a person with no memories."""
    shares, tokens = [], []
    empty = len(request_for(model, new_person(), "?").encode()) - len("?")
    for history in histories:
        for question, evidence in history.questions:
            request = request_for(model, history.scope, question).removesuffix(question)
            shares.append(history.share(evidence, request))
            tokens.append((len(request.encode()) - empty) / 4)
    return shares, tokens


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
    vectors, counts = default_embedder().embed(texts), [Counter(terms(text)) for text in texts]
    handicap = 2.5 * (np.array(speakers) == "assistant")
    for question, evidence in history.questions:
        cosines = vectors @ default_embedder().embed([question])[0]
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
