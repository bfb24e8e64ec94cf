import threading

from tests.agents.memory.talk import fact, found
from tests.agents.pages.members import Member, read_until, send
from tests.support.model_server import Reply
from tests.support.turns import chat, frames
from tests.support.waiting import wait_until

ARLA = found(fact("The milk supplier is Arla", "milk supplier is Arla", names=["Arla"]))
LEARNING = ["memory_extracted", "graph_node_created", "graph_edge_created"]


def test_a_fact_is_learned_after_the_turn_replayed_and_recalled(api, stack):
    stack.model.responder = lambda body: Reply("Noted.")
    stack.model.extractor = lambda shown: Reply(ARLA)
    run = chat(api, "Our milk supplier is Arla")

    def replay():
        with api.stream("GET", f"/runs/{run['id']}/events") as response:
            names = [name for _, name, _ in frames(response)]
        return "memory_extracted" in names and names

    assert wait_until(replay)[-4:] == [*LEARNING, "response_complete"]
    assert api.get(f"/runs/{run['id']}").json() == run
    chat(api, "Who is our milk supplier?")
    assert "The milk supplier is Arla" in stack.model.requests[-1]["messages"][-1]["content"]


def test_an_open_socket_is_told_once_what_was_learned(stack, owner):
    member, read = Member(owner), threading.Event()
    stack.model.responder = lambda body: Reply("Noted.")
    stack.model.extractor = lambda shown: Reply(ARLA, hold=read)
    with member.socket(stack, member.past_run()) as socket:
        send(socket, "message", message="Our milk supplier is Arla")
        read_until(socket, "response_complete")
        read.set()
        late = [x["type"] for x in read_until(socket, LEARNING[-1]) if x["type"] != "accepted"]
        assert late == LEARNING
        send(socket, "message", message="thanks")
        assert read_until(socket, "response_complete")[-1]["run"]["message"] == "thanks"
