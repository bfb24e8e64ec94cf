"""A tenant's episodes with personal data redacted, for evaluation or training."""

# ruff: noqa: E501

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from ipaddress import ip_address
from typing import Any

import regex

from memory.models import Kind, Memory
from memory.store.episodes import ASSISTANT, USER
from memory.text.hygiene import scrub_text
from memory.text.words import STOP_WORDS, fold_text
from tenants.audit import audit
from tenants.models import Membership, Person
from tenants.people import KEY_PREFIX, MEMBER_PREFIX, member_name
from tenants.privacy.export import in_batches
from tenants.scope import Scope, scoped

_DATE = r"(?:\d{4}[-./]\d\d?[-./]\d\d?|\d\d?[-./]\d\d?[-./](?:\d{4}|\d\d))(?![-.]?\d)"
_TLDS = "com|org|net|edu|gov|info|biz|io|co|app|dev|shop|example|uk|ie|eu|de|fr|es|nl|ca|au|nz"
_GAP = r"[\p{Zs}\p{Pd}]"
# In this order, so that an address goes whole before a name or a number inside it could.
_PATTERNS = [
    ("URL", r"(?i)(?:\b(?:https?|s?ftp|wss?)://|(?<![\w@.])www\.)[^\s<>\"]*[^\s<>\".,;:!?)\]']"),
    ("EMAIL", r"(?<![\w.%+-])[\w%+-][\w.%+'-]{0,99}@[\w-]+(?:\.[\w-]+)+"),
    ("URL", rf"(?<![\w.-])(?:[\w-]+\.){{1,8}}(?:{_TLDS})\b(?:[/:?][^\s<>\"]*[\w/])?"),
    ("MAC", r"(?i)\b[0-9a-f]{2}([:-])(?:[0-9a-f]{2}\1){4}[0-9a-f]{2}\b"),
    ("IP", r"(?i)(?<![\w:])(?:[0-9a-f]{0,4}:){2,7}(?:[0-9a-f]{1,4}(?:\.\d{1,3}){0,3}|:)(?!\w)"),
    ("IP", r"(?<![\w.])\d{1,3}(?:\.\d{1,3}){3}(?!\.?\d)"),
    ("BANK", r"(?i)\b[a-z]{2}\d\d ?[a-z\d]{4}(?: ?(?=[a-z]{0,3}\d)[a-z\d]{4}){2,6}(?: ?\d{1,3})?\b"),
    ("BANK", r"(?i)\b(?:sort code|account|acct|a/c|routing)\b[^\d\n.\[]{0,16}\K\d(?:[ -]?\d){5,16}\b"),
    ("BANK", r"\b\d\d-\d\d-\d\d,? \d{8}\b"),
    ("CARD", rf"(?<![\d+])(?:\d{{4}}(?:{_GAP}?\d{{4}}){{3}}\d{{0,3}}|\d{{4}}{_GAP}?\d{{6}}{_GAP}?\d{{4,5}})(?!\d)"),
    ("POSTCODE", r"(?i)\b[a-z]{1,2}\d[a-z\d]? ?\d(?!st|nd|rd|th|pm)[abd-hjlnp-uw-z]{2}\b"),
    ("POSTCODE", r"\b[A-Z]\d[A-Z] ?\d[A-Z]\d\b|\b\d{5}-\d{4}\b"),
    ("POSTCODE", r"(?:, [A-Z]{2} |(?i:\b(?:zip|zip code|post(?:al)? ?code)(?: is|:)? ))\K\d{4,6}\b"),
    ("PHONE", rf"(?<![\d_:$£€+]|\d[-.,/])(?!{_DATE})\+?\(?\d(?:\)?(?:{_GAP}|\.)?\(?\d){{6,14}}(?!\d|:\d)"),
]  # fmt: skip
_COMPILED = [(kind, regex.compile(pattern)) for kind, pattern in _PATTERNS]
_PLACEHOLDER = r"\[[A-Z]+_\d+\]|\[secret\]"
_WORDLY = r"[[\p{L}\p{N}]--[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}]]"
_AMOUNT = regex.compile(r"\d+\.\d\d?|\d{4}-\d{4}")  # Or a span of years.

ROLES = ("", USER, ASSISTANT)  # Speakers that name nobody.
FIELDS = ["person__external_id", "thread", "position", "speaker", "occurred_at", "content"]


class Redactor:
    """Replaces personal data with numbered placeholders, such as [EMAIL_1].

    Args:
        people: For each person, the names by which they are known. Each word of a name counts too.
        aliases: Ids that share the placeholder of a name, and are not looked for in text.

    Attributes:
        counts: How many replacements were made, by kind.
    """

    def __init__(
        self, people: Iterable[Sequence[str]] = (), *, aliases: Mapping[str, str] | None = None
    ) -> None:
        self.counts: Counter[str] = Counter()
        self._numbers: dict[str, dict[str, int]] = {}
        self._known = {fold_text(alias): fold_text(name) for alias, name in (aliases or {}).items()}
        spellings = set()
        for names in people:
            whole = [name.strip() for name in names if len(name.strip()) > 1]
            parts = [part for name in whole for part in name.split() if len(part) > 2]
            for name in (*whole, *(part for part in parts if part.lower() not in STOP_WORDS)):
                self._known.setdefault(fold_text(name), fold_text(whole[0]))
                spellings |= {name, fold_text(name)}
        longest_first = "|".join(map(regex.escape, sorted(spellings, key=len, reverse=True)))
        self._names = regex.compile(
            rf"(?V1)(?:{_PLACEHOLDER})(*SKIP)(*FAIL)|"
            rf"(?<!{_WORDLY})(?i:{longest_first or '(*FAIL)'})(?!{_WORDLY})"
        )

    def redact(self, text: str) -> str:
        text = scrub_text(text)
        self.counts += Counter(secret=text.count("[secret]"))
        for kind, pattern in _COMPILED:
            text = self._replace(kind, pattern, text)
        return self._replace("PERSON", self._names, text)

    def placeholder(self, kind: str, value: str) -> str:
        value = fold_text(value)
        if kind == "PERSON":
            value = self._known.get(value, value)
        elif kind in ("PHONE", "CARD", "BANK", "POSTCODE"):
            value = regex.sub(r"\W", "", value)
        numbers = self._numbers.setdefault(kind, {})
        return f"[{kind}_{numbers.setdefault(value, len(numbers) + 1)}]"

    def _replace(self, kind: str, pattern: regex.Pattern[str], text: str) -> str:
        def replacement(found: regex.Match[str]) -> str:
            if not _is_true_match(kind, found[0]):
                return str(found[0])
            self.counts[kind.lower()] += 1
            return self.placeholder(kind, found[0])

        return str(pattern.sub(replacement, text))


def _is_true_match(kind: str, text: str) -> bool:
    if kind == "IP":
        try:
            ip_address(text)
        except ValueError:
            return False
    return kind != "PHONE" or not _AMOUNT.fullmatch(text)


def redactor_for(scope: Scope) -> Redactor:
    """One that knows the tenant's members, user ids, speakers and person entities."""
    memories = Memory.objects.filter(tenant=scope.tenant_id)
    members = Membership.objects.filter(tenant=scope.tenant_id).select_related("user")
    people = Person.objects.filter(tenant=scope.tenant_id).order_by("created_at")
    speakers = memories.exclude(speaker__in=ROLES).order_by("speaker").distinct()
    entities = memories.filter(kind=Kind.ENTITY, label__iexact="person").order_by("sequence")
    with scoped(scope):
        accounts = [member.user for member in members.order_by("pk")]
        user_ids = people.values_list("external_id", flat=True)
        names = [
            *(name for name in user_ids if not name.startswith((MEMBER_PREFIX, KEY_PREFIX))),
            *speakers.values_list("speaker", flat=True),
            *entities.values_list("content", flat=True),
        ]
    known = [[user.get_username(), getattr(user, "get_full_name", str)()] for user in accounts]
    aliases = {member_name(user.pk): user.get_username() for user in accounts}
    return Redactor([*known, *([name] for name in names)], aliases=aliases)


def scrubbed_episodes(scope: Scope, redactor: Redactor) -> Iterator[dict[str, Any]]:
    """In the order of writing, without those that were forgotten or are past retention."""
    audit(scope, "corpus.exported")
    episodes = Memory.objects.filter(tenant=scope.tenant_id, kind=Kind.EPISODE, hidden="")
    for batch in in_batches(scope, episodes, FIELDS, key="sequence"):
        for row in batch:
            person, thread, speaker = row["person__external_id"], row["thread"], row["speaker"]
            yield {
                "person": person and redactor.placeholder("PERSON", person),
                "thread": redactor.placeholder("THREAD", f"{person} {thread}") if thread else None,
                "position": row["position"],
                "speaker": speaker if speaker in ROLES else redactor.placeholder("PERSON", speaker),
                "occurred_at": row["occurred_at"].isoformat(),
                "content": redactor.redact(row["content"]),
            }
