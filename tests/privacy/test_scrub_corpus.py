import json
from io import StringIO

import pytest
from django.core.management import call_command

from memory.corpus import Redactor
from memory.store.deletion import forget
from memory.store.entities import Entity
from memory.store.episodes import Episode
from memory.store.facts import Fact
from tenants.people import get_or_create_person
from tenants.scope import Scope
from tests.memory.test_facts import write


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        (kind, value)
        for kind, values in {
            "EMAIL": ["ana.o'neil+shop@mail.example.co.uk"],
            "PHONE": ["+44 (0)20 7946 0958", "07700 900123", "(212) 555-0142", "212.555.0142"],
            # Mistyped, since a valid one is a secret and never stored.
            "CARD": ["4111 1111 1111 1112", "4111-1111-1111-1112", "378282246310006"],
            "BANK": ["GB82 WEST 1234 5698 7654 32", "DE89370400440532013000", "20-00-00 55779911"],
            "URL": ["https://example.com/~ana?id=7", "www.example.org", "ana.example.com/cv"],
            "IP": ["192.0.2.17", "2001:db8::8a2e:370:7334"],
            "MAC": ["00:00:5e:00:53:af"],
            "POSTCODE": ["SW1A 1AA", "m1 1ae", "K1A 0B1", "20500-0003"],
            "PERSON": ["José Núñez", "JOSÉ", "nunez"],
        }.items()
        for value in values
    ],
)
def test_personal_data_becomes_one_placeholder(kind, value):
    redactor = Redactor([["José Núñez"]])
    assert redactor.redact(f"Use {value} or {value}.") == f"Use [{kind}_1] or [{kind}_1]."
    assert redactor.counts == {kind.lower(): 2}


@pytest.mark.parametrize(
    "text",
    [
        "On 2024-03-01 10:30:15 and 01.03.2024 we sold 1,250,000 bananas for 12345.67",
        "Order 12 of SKU-4411 by the 21st, in 2023-2024",
    ],
)
def test_dates_amounts_and_longer_words_stay(text):
    assert Redactor([["Ana"]]).redact(text) == text


def test_a_valid_card_number_is_counted_as_a_secret():
    redactor = Redactor()
    assert redactor.redact("Use 4111 1111 1111 1111.") == "Use [secret]."
    assert redactor.counts == {"secret": 1}


def test_the_corpus_has_no_name_that_the_tenant_knows(tenant, owner, scope):
    owner.user.first_name, owner.user.last_name = "Olive", "Okafor"
    owner.user.save()
    ben = Scope(tenant.id, get_or_create_person(scope, "ben77").pk)
    write(ben, Entity("Mia", label="PERSON"))
    write(scope, Episode("Olive here. Ask ben77, account number 55779911.", speaker="user"))
    write(ben, Episode("Mia's friend Tariq met Okafor", speaker="Tariq", thread="with Mia"))
    told = write(ben, Episode("To be forgotten"))
    forget(ben, memory_ids=[write(ben, Fact("Forgotten", sources=[told.pk])).pk])
    out, err = StringIO(), StringIO()
    call_command("scrub_corpus", tenant=tenant.slug, stdout=out, stderr=err)
    rows = [json.loads(line) for line in out.getvalue().splitlines()]
    assert [(row["person"], row["speaker"], row["thread"], row["content"]) for row in rows] == [
        ("[PERSON_1]", "user", None, "[PERSON_1] here. Ask [PERSON_2], account number [BANK_1]."),
        ("[PERSON_2]", "[PERSON_3]", "[THREAD_1]", "[PERSON_4]'s friend [PERSON_3] met [PERSON_1]"),
    ]
    assert "Episodes: 2. Redacted: bank 1, person 5." in err.getvalue()
