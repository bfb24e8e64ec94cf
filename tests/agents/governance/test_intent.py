import unicodedata

import pytest

from agents.capabilities.governance import classify


@pytest.mark.parametrize(
    ("label", "messages"),
    [
        (
            "knowledge",
            [
                "What sold best?",
                "Show the chart",
                "¿Cuánto vendimos?",
                "Wie war es",
                "売上はいくら",
            ],
        ),
        (
            "action",
            [
                "Add 24 to tea",
                "Could you please delete it?",
                "AÑADE té",
                unicodedata.normalize("NFD", "Ändere den Preis"),
                "Kannst du das löschen?",
                "请删除这个",
            ],
        ),
        ("ambiguous", ["Tea", "", "What is low? Then order it.", "Order the usual", "Add " * 600]),
    ],
)
def test_a_message_is_labelled_by_its_words(label, messages):
    assert [classify(each).label for each in messages] == [label] * len(messages)


def test_accents_are_not_folded():
    assert classify("anade té").label == "ambiguous"
    assert classify("Grafica eso", action_words=["gráfica"]).label == "ambiguous"
    assert classify("GRÁFICA eso", action_words=["gráfica"]).label == "action"
