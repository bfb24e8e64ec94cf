"""The same workload on LangGraph, in process. `peer.py` runs it in an environment of its own.

A turn searches a pgvector store, streams the model's answer, checkpoints, and stores both messages.
"""

import json
import sys
import time
from uuid import uuid4

from fastembed import TextEmbedding
from fastembed.common.model_description import ModelSource, PoolingType
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.store.base import PutOp
from langgraph.store.postgres import PostgresStore

job = json.loads(sys.stdin.readline())
TextEmbedding.add_custom_model(
    job["embedder"],
    pooling=PoolingType.MEAN,
    normalization=True,
    sources=ModelSource(hf=job["embedder"]),
    dim=384,
    model_file=job["weights"],
)
embedder = TextEmbedding(job["embedder"], threads=1, specific_model_path=job["folder"])
model = ChatOpenAI(model="loopback", base_url=job["model"], api_key="loopback")
known = dict(zip(job["texts"], job["vectors"], strict=True))
SHOP = ("shop",)


def embed(texts):
    return [known.get(text) or next(iter(embedder.embed([text]))).tolist() for text in texts]


def answer(state, *, store):
    question = state["messages"][-1].content
    notes = "\n".join(each.value["text"] for each in store.search(SHOP, query=question, limit=10))
    reply = model.invoke([("system", notes), *state["messages"]])
    for text in (question, reply.content):
        store.put(SHOP, uuid4().hex, {"text": text})
    return {"messages": [reply]}


index = {"dims": 384, "embed": embed, "fields": ["text"]}
with (
    PostgresSaver.from_conn_string(job["database"]) as saver,
    PostgresStore.from_conn_string(job["database"], index=index) as memories,
):
    saver.setup()
    memories.setup()
    for at in range(0, len(job["texts"]), 500):
        memories.batch([PutOp(SHOP, uuid4().hex, {"text": x}) for x in job["texts"][at : at + 500]])
    graph = StateGraph(MessagesState).add_node(answer).add_edge(START, "answer")
    chat = graph.compile(checkpointer=saver, store=memories)
    for number, question in enumerate(job["questions"]):
        if number == job["warm_up"]:
            print("ready", flush=True)
            sys.stdin.readline()
            began = time.process_time()
        thread = {"configurable": {"thread_id": str(number)}}
        list(chat.stream({"messages": [("user", question)]}, thread, stream_mode="messages"))
    print(time.process_time() - began, flush=True)
    sys.stdin.readline()
