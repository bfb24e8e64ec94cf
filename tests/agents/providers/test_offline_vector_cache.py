import pytest

from agents import Agent, tool
from agents.providers.offline import OfflineProvider
from memory.index.embedding import default_embedder


@tool(effect="read", examples=["When do you open?", "What are your opening hours?"])
def hours() -> str:
    """The opening hours."""
    return "From nine"


def ask(folder, sign=1):
    """What a new provider embeds to answer."""
    embedded = []

    def embed(texts):
        embedded.extend(texts)
        return sign * default_embedder().embed(texts)

    agent = Agent(OfflineProvider(embed=embed, folder=folder), [hours])
    assert agent.run("When do you open up?").text == "From nine"
    return set(embedded)


def test_a_later_provider_embeds_the_message_again_and_no_example(tmp_path):
    first, second = ask(tmp_path), ask(tmp_path)

    assert any("opening" in text for text in first)
    assert not any("opening" in text for text in second)
    assert {text for text in second if "open" in text}


def test_another_model_gets_none_of_the_first_ones_vectors(tmp_path):
    assert ask(tmp_path) == ask(tmp_path, sign=-1)


@pytest.mark.parametrize("length", [0, 2, 200])
def test_a_damaged_file_is_made_again(tmp_path, length):
    first = ask(tmp_path)
    [file] = tmp_path.iterdir()
    file.write_bytes(file.read_bytes()[:length])

    assert ask(tmp_path) == first
    assert ask(tmp_path) < first


def test_a_folder_that_is_missing_stops_no_answer(tmp_path):
    assert ask(tmp_path / "missing") == ask(None) | {"Which model is this?"}
