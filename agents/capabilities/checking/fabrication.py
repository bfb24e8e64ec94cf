"""The fabrication check: finds invented ids, and claims of action that no tool call backs."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from agents.capabilities.checking.evidence import Evidence
from agents.capabilities.checking.lexicon import UUID
from agents.kernel.events import ToolResultEvent, unwrap_events
from agents.kernel.phases import Turn

CONFIDENCE = {
    "figure": 0.9,
    "uuid": 0.95,
    "kv": 0.8,
    "verb_claim": 0.8,
    "short_hex_near_verb": 0.6,
    "short_hex_near_key": 0.6,
}
MAX_ID_DISTANCE = 60  # Characters between a claim and a short id.

# The words of a claim, and words in the names of the tools that could make it true.
_ACTIONS = {
    "updated|changed|set|adjusted|increased|reduced|raised|lowered|corrected|edited|modified"
    "|aktualisiert|geändert|actualizado|cambiado|mis à jour|modifié": (
        "update change set edit adjust modify patch write propose"
    ),
    "added|created|registered|booked|scheduled|hinzugefügt|angelegt|añadido|agregado|creado"
    "|ajouté|créé": "add create register insert book schedule set update remember write propose",
    "removed|deleted|cancelled|canceled|forgotten|gelöscht|entfernt|eliminado|borrado|supprimé": (
        "remove delete cancel forget update propose"
    ),
    "sent|emailed|notified|gesendet|geschickt|enviado|envoyé": "send mail notify post message",
    "ordered|reordered|placed|paid|refunded|bestellt|pedido|commandé": "order place pay refund",
    "published|deployed|restarted": "publish deploy restart",
    "spawned|launched|delegated|dispatched": "spawn launch delegate dispatch agent",
    "ran|run|executed": "",  # Any call will do.
}
_ADVERBS = r"(?:\s(?:just|now|also|already|successfully|gone ahead and|went ahead and|bien))*"
_CLAIM = re.compile(
    rf"(?:\bI(?:['’]ve|\shave)?{_ADVERBS}|(?P<passive>\b(?:has|have){_ADVERBS}\sbeen){_ADVERBS}"
    rf"|\bich\shabe(?:\s(?!nicht|kein)\S+){{0,8}}?|(?<!no\s)\bhe(?=\s\w+do\b)|\bj['’]ai{_ADVERBS})"
    rf"\s(?P<verb>{'|'.join(_ACTIONS)})\b"
    # "I added up the days" and "I've changed the wording" are about the answer itself.
    r"(?!(?<=added)\sup\b|\s(?:nothing|no|(?:them|these)\s(?:by|up|together)"
    r"|(?:an?|the|some|your)\s(?:\w+\s)?(?:chart|table|list|numbers|column|draft|wording|text"
    r"|sentence|paragraph|summary|example|version|tone|spelling|typo|outline)s?)\b)"
    r"(?![^,;—–.!?]*\?)",  # A question.
    re.IGNORECASE,
)
_NEGATED_OR_CONDITIONAL = re.compile(
    r"\b(?:no(?! problem| worries)|nothing|none|if|once|when|after|until|unless|whether)\b"
    r"[^,:;—–]*$",
    re.IGNORECASE,
)
_PAST_TIME = re.compile(r"\b(?:earlier|already|before|previously|yesterday|ago)\b", re.IGNORECASE)
# These three are about the person's message.
_ASKS_ABOUT_PAST = re.compile(r"\W*(?:(?:wh\w+ )?(?:did|have|has|was)\b|thank)", re.IGNORECASE)
_IS_QUESTION = re.compile(r"\W*(?:wh\w+|how|is|are|any|show|list|tell)\b", re.IGNORECASE)
_ASKS_FOR_DRAFT = re.compile(
    r"\b(?:translate|draft|write(?! off| down)|rewrite|rephrase|reword|proofread)\b", re.IGNORECASE
)
_HEX = re.compile(r"(?<![\w-])(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,16}(?![\w-])", re.IGNORECASE)


@dataclass(frozen=True)
class Finding:
    kind: str
    text: str
    why: str

    @property
    def confidence(self) -> float:
        return CONFIDENCE[self.kind]


def find_fabrications(
    sentence: str, turn: Turn, evidence: Evidence, identifier_keys: Collection[str]
) -> Iterator[Finding]:
    def unbacked(value: str) -> bool:
        whole = re.compile(rf"(?<![^\W_]){re.escape(value.casefold())}(?![^\W_])")
        return not any(whole.search(text) for text in evidence.texts)

    why = "is an id that no result has"
    keys = "|".join([r"[a-z]{1,30}_id", "id", "pid", "uuid", *map(re.escape, identifier_keys)])
    pairs = rf"\b(?:{keys})[`*]*(?:\s?=\s?|:[\s*]{{1,4}}(?=\S*\d))[`'\"*]*(\w(?:[\w.-]*\w)?)"
    seen = set(uuids := UUID.findall(sentence))
    yield from (Finding("uuid", each, why) for each in uuids if unbacked(each))
    for pair in re.finditer(pairs, sentence, re.IGNORECASE):
        if pair[1] not in seen and unbacked(pair[1]):
            seen.add(pair[1])
            yield Finding("kv", pair[0], why)
    claims = [each for each in _CLAIM.finditer(sentence) if _is_own_claim(each, turn.text)]
    for claim in claims:
        if not _was_done(claim["verb"], turn, sentence):
            yield Finding("verb_claim", claim[0], "claims what no tool has done")
    for code in _HEX.finditer(sentence):
        if code[0] in seen or not unbacked(code[0]):
            continue
        if re.search(rf"\b(?:{keys})\W{{1,4}}$", sentence[: code.start()], re.IGNORECASE):
            yield Finding("short_hex_near_key", code[0], why)
        elif any(abs(code.start() - claim.end()) <= MAX_ID_DISTANCE for claim in claims):
            yield Finding("short_hex_near_verb", code[0], why)


def _is_own_claim(claim: re.Match[str], message: str) -> bool:
    """Not a quotation, a text that was asked for, a condition, or news of what others have done."""
    if claim.string.lstrip().startswith(">") or _ASKS_FOR_DRAFT.search(message):
        return False
    if claim["passive"] and _IS_QUESTION.match(message):
        return False
    return not _NEGATED_OR_CONDITIONAL.search(claim.string, 0, claim.start())


def _was_done(verb: str, turn: Turn, sentence: str) -> bool:
    events = unwrap_events(turn.events)
    done = {x.tool_name for x in events if isinstance(x, ToolResultEvent) and not x.is_error}
    if _PAST_TIME.search(sentence) or _ASKS_ABOUT_PAST.match(turn.text):
        done |= {x.tool_name for x in turn.messages if x.role == "tool" and not x.is_error}
    [hints] = [each for verbs, each in _ACTIONS.items() if re.fullmatch(verbs, verb, re.IGNORECASE)]
    return any(_could_back(name, hints.split(), turn) for name in done)


def _could_back(name: str, hints: list[str], turn: Turn) -> bool:
    """Whether this tool could back the claim. A write with no known verb backs any."""
    words = set(re.findall(r"[A-Z]?[a-z]+", name.lower().replace("_", " ")))
    if not hints or ("agent" in hints and "agent" in words):
        return True
    if name in turn.tools and not turn.tools[name].spec.writes:
        return False
    verbs = words.intersection(" ".join(_ACTIONS.values()).split())
    return bool(verbs.intersection(hints)) if verbs else name in turn.tools
