from datetime import date, timedelta

import pytest
from django.utils import timezone

from memory.store.episodes import Episode
from memory.store.facts import Fact
from memory.text.dates.mentions import mentioned_dates, named_dates, told_dates
from memory.text.languages import language_of
from tests.memory.recall.helpers import found, write

WEDNESDAY = date(2026, 6, 17)
FACTS = {
    "de": ["Meine Hunde heißen Bello und Rex", "Ich arbeite bei einer Bank", "Mein Auto ist rot"],
    "es": ["Mis perros se llaman Toby y Luna", "Trabajo en un banco", "Mi coche es de color rojo"],
    "fr": ["Mes chevaux sont dans le pré", "Je travaille dans une banque", "Ma voiture est rouge"],
}


@pytest.mark.parametrize(
    ("name", "typed"),
    [("Đỗ Đạt", "Do Dat"), ("Łęcki", "Lecki"), ("Bjørn Sæther", "Bjorn Saether")],
)
def test_a_name_matches_with_or_without_its_marks(scope, name, typed):
    write(scope, Fact(f"{name} repairs the ovens"), Fact("The rent is due on Fridays"))
    assert found(scope, typed, relevant_only=True) == [f"{name} repairs the ovens"]


@pytest.mark.parametrize(
    ("language", "inflected", "unrelated"),
    [
        ("de", "Wie heißt mein Hund?", "Wie wird das Wetter in der Stadt?"),
        ("es", "¿Cómo se llama mi perro?", "¿Va a llover en la ciudad?"),
        ("fr", "Où est mon cheval ?", "Est-ce qu'il va pleuvoir dans la ville ?"),
    ],
)
def test_a_question_gets_its_own_fact_and_not_all_of_its_language(
    scope, language, inflected, unrelated
):
    write(scope, *map(Fact, FACTS[language]))
    assert found(scope, inflected) == FACTS[language][:1]
    assert found(scope, unrelated) == []


@pytest.mark.parametrize("text", ["My son plays chess", "Did the war end?", "Pour it on the café"])
def test_english_with_a_foreign_stop_word_is_english(text):
    assert language_of(text) == "en"


@pytest.mark.parametrize(
    ("text", "english"),
    [
        ("Was habe ich gestern gesagt?", "yesterday"),
        ("Ich war vorgestern in Bonn", "day before yesterday"),
        ("Umsatz letzte Woche", "last week"),
        ("Das war vor zwei Wochen bei mir", "2 weeks ago"),
        ("Ich war am letzten Montag bei ihr", "last monday"),
        ("¿Qué dije ayer?", "yesterday"),
        ("Lo compré hace 3 días en la tienda", "3 days ago"),
        ("Fui a la playa el mes pasado", "last month"),
        ("Qu’est-ce que j’ai dit hier ?", "yesterday"),
        ("Je suis parti la semaine dernière", "last week"),
        ("Sold 3 Mars bars", ""),
        ("Guten Morgen, ich bin hier und du auch", ""),
        ("Trabajo por la mañana en la tienda", ""),
    ],
)
def test_relative_dates_mean_what_they_do_in_english(text, english):
    assert told_dates(text, WEDNESDAY) == told_dates(english, WEDNESDAY)
    assert bool(mentioned_dates(text, WEDNESDAY)) == bool(english)


@pytest.mark.parametrize("text", ["Was war am 3. März 2025?", "¿Qué pasó el 3 de marzo de 2025?"])
def test_a_written_date_is_read(text):
    assert named_dates(text, WEDNESDAY)[0] == [(date(2025, 3, 3), date(2025, 3, 3))]


def test_a_german_question_about_yesterday_finds_that_day_first(scope):
    days = {n: f"Die Lieferung Nummer {n} ist angekommen" for n in (1, 2, 5)}
    now = timezone.now()
    write(scope, *(Episode(text, occurred_at=now - timedelta(n)) for n, text in days.items()))
    assert found(scope, "Was habe ich gestern gesagt?")[0] == days[1]
