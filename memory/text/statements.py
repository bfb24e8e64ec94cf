"""Classifies what people say by its wording: questions, statements about themselves, corrections.

The patterns run on folded text. They know English well, and the commonest wordings of German,
Spanish and French.
"""

import re
from collections.abc import Iterator
from enum import IntEnum

from memory.text.passages import TextSpan
from memory.text.words import fold_text, units

MAX_TRAIT_LENGTH = 300
MAX_ASKED_SHARE = 0.95  # Above it, a text only asks.


class Rank(IntEnum):
    """How much a statement matters to any answer."""

    NONE = 0
    PREFERENCE = 1
    IDENTITY = 2  # Also family, and standing instructions.
    IMPORTANT = 3
    VITAL = 4


_SENTENCE = re.compile(r"(?:[^.!?。！？؟\n]|\.(?=\w))+[.!?。！？؟]*")
# People often type a question with no mark at its end.
_UNMARKED_QUESTION = re.compile(
    r"\s*(who|what|which|how|(show|tell|remind) me"
    r"|(when|where|why) (do|does|did|is|are|was|were|will|can|should|has|have)"
    r"|(do|does|did|is|are|can|could) (i|we|you|the|our|my|there))\b[^.!,]*",
    re.I,
)
# Where the question begins in "I am vegan, so what can I cook?".
_QUESTION_CLAUSE = re.compile(
    r"(?:^|[,;:—–]| - | so| and| but) ?(?:(?:so|and|but) )?(?:what|which|who|how|where|when|why|any"
    r"|(?:can|could|would|will|should|do|does|did|is|are|am|have|has)"
    r" (?:i|we|you|it|that|the\w*))\b"
    r"|¿|, (?:was|wie|wo|welche\w*|kannst|que|quel\w*|comment|peux)\b",
    re.I,
)
_FIRST_PERSON = re.compile(r"\b(?:i|im|my|me|ich|meine?|soy|estoy|tengo|mi|je|j'ai|mon|ma|mes)\b")
_SUPPOSED = re.compile(r"^\W*(?:if|suppose|imagine|pretend|say)\b|^\s*[>\"“]|\bas if\b|\bif i\b")

_CONDITION = (
    r"allerg(?!en)\w*|alergi\w*|anaphyla\w*|epipen|intoleran\w*|unvertraglich\w*|co?eliac\w*|zoliakie"
    r"|diabet\w*|asthma\w*|epilep\w*|pregnant|schwanger|embarazada|enceinte|breastfeeding"
    r"|wheelchair|rollstuhl|silla de ruedas|fauteuil roulant|pacemaker|hard of hearing|dyslexi\w*"
    r"|colou?r-? ?blind\w*|visually impaired|diagnosed|suffers? from|blood (?:thinners?|pressure)"
    r"|(?:heart|kidney|liver|lung|medical) (?:condition|disease|failure|problems?)|arthritis"
    r"|bad (?:back|knee|hip)|(?:back|chronic) pain"
    r"|medication|insulin|warfarin|antidepressants?|chemo\w*|dialysis|migraines|disability"
    r"|(?:can ?not|can't|must not|mustn't|do not|don't|does not|doesn't|never) (?:eat|drink)s?"
    r"|(?:can ?not|can't) (?:walk|lift|climb|swim|drive|hear|tolerate|digest)"
    r"|esse kein\w*|no (?:como|puedo comer)|ne mange pas"
)
# These also describe products, so they count only as what somebody is.
_WAY_OF_LIFE = (
    r"vegan\w*|vegetari\w*|pescatarian|halal|kosher|teetotal\w*|sober|alcoholic|keto\w*"
    r"|(?:gluten|dairy|nut|lactose)[- ]free|plant-based|blind|deaf|disabled|autistic"
)
_IS = r"am|i'm|im|is|been|went|gone|became|keeps?|eats?|follows?|bin|ist|soy|es|suis|est"
_RELATIVE = (
    r"wife|husband|partner|sons?|daughters?|child|children|kids?|baby|twins|mother|father|mum|mom"
    r"|dad|sister|brother|dogs?|cats?|frau|mann|sohn|tochter|kinder|espos[oa]|hij[oa]s?|mari|femme"
    r"|fils|fille|enfants"
)
_VITAL = re.compile(
    rf"\b(?:{_CONDITION}|(?:{_IS})(?: (?!\w+ing\b)\w+){{0,3}} (?:{_WAY_OF_LIFE}))\b"
)
# The condition must be said of the speaker or their family: "Give me the allergy sheet" is not.
_SPEAKER = rf"i|(?:my|our|meine?|mi|mon|ma) (?:\w+ )?(?:{_RELATIVE})(?: \w+)?|ich|je"
_HAS = (
    r"'m|'ve|'s| (?:am|have|has|had|is|are|was|got|uses?|takes?|need|developed|became|went|keep|eat"
    r"|follow|live with|carry|bin|habe|hat|ist|sitze|nehme|es|tiene|suis|est|a)"
)
_ADVERBS = r"(?: (?:\w+ly|also|now|still|just|only|do))*"
_FEW_WORDS = (
    r"(?: (?!(?:to|who|for|about|customers?|clients?|(?!tak|us|suffer)\w+ing)\b)[\w'-]+){0,4}"
)
_OWN_VITAL = re.compile(
    rf"\b(?:(?:(?:{_SPEAKER}){_ADVERBS}(?:{_HAS})|im|soy|estoy|tengo|uso|j'ai|and (?:am|have)"
    rf"|^as an?|^being){_FEW_WORDS} (?:{_CONDITION}|{_WAY_OF_LIFE})"
    rf"|(?:(?:{_SPEAKER}){_ADVERBS}|my(?: [\w']+)?) (?:{_CONDITION})|^no (?:como|puedo comer))\b"
)
_IDENTITY = re.compile(
    r"\b(?:my name is|call me(?! (?:at|on|when|if|back|tomorrow|later))|i(?: am|'m) called"
    r"|i (?:live|work (?:as|at|for|nights)|speak|moved to)|i(?: am|'m) (?:from|based in|retired"
    r"|married|single|\d+ years old|an? (?!bit|little|lot)\w+)"
    rf"|i(?: have|'ve got|'ve| have got) (?:\w+ ){{1,3}}(?:{_RELATIVE})"
    rf"|my (?:{_RELATIVE}) (?:\w+ )?is"
    r"|my budget is|ich (?:heisse|wohne|lebe|arbeite)|me llamo|vivo en|trabajo (?:como|en)"
    rf"|je m'appelle|j'habite|je travaille|(?:habe|tengo|j'ai) \w+ (?:{_RELATIVE}))\b"
)
_INSTRUCTION = re.compile(
    r"^\W*(?:please,? )?(?:always|never(?! mind| been| heard)|in future|going forward)\b"
    r"|\b(?:from now on|(?:answer|reply to|talk to|address) me in|(?:answer|reply) in \w+,? please"
    r"|keep (?:your |the )?(?:answers|replies)|antworte (?:mir )?immer|responde(?:me)? siempre"
    r"|reponds(?:-moi)? toujours)\b"
)
_PREFERENCE = re.compile(
    r"\b(?:i(?:'m| am| have| do)?(?: \w+ly| also| just| much| always| never| only| an?| strong)* "
    r"(?:prefer\w*|like|love|enjoy|hate|dislike|detest|avoid|refuse|aversion|afraid|scared"
    r"|(?:do not|don't|not) (?:like|enjoy|want|use|own|a fan|interested|keen|comfortable)"
    r"|(?:can ?not|can't) stand)|i'd rather|my favou?rite"
    r"|ich (?:mag|liebe|hasse|bevorzuge)|me (?:gustan?|encantan?)|prefiero|odio"
    r"|j'aime|j'adore|je (?:prefere|deteste|n'aime))\b(?! (?:it|that|this|the idea|your?)\b)"
)
_CORRECTION = re.compile(
    r"\b(?:switch\w*|chang\w*|moved|swapped|replaced|instead|actually|correction|i meant|now"
    r"|no longer|any ?more|gewechselt|jetzt|cambia\w*|ahora|maintenant)\b"
)


def asked_spans(text: str) -> Iterator[TextSpan]:
    """The questions in a text. What is stated before one, in the same sentence, is not part."""
    for sentence in _SENTENCE.finditer(text):
        if (start := _question_start(sentence[0])) < len(sentence[0]):
            yield sentence.start() + start, sentence.end()


def asked_share(text: str) -> float:
    return sum(end - start for start, end in asked_spans(text)) / max(len(text), 1)


def states_something(text: str) -> bool:
    """False for a bare question, and for a word or two."""
    return asked_share(text) <= MAX_ASKED_SHARE and len(units(text[:100])) > 2


def traits(text: str) -> Iterator[tuple[TextSpan, Rank]]:
    """The sentences in which a speaker says something lasting about themselves."""
    for sentence in _SENTENCE.finditer(text):
        stated = sentence[0][: _question_start(sentence[0])].rstrip()
        if len(stated) <= MAX_TRAIT_LENGTH and (rank := _rank(_fold(stated))):
            indent = len(stated) - len(stated.lstrip())
            yield (sentence.start() + indent, sentence.start() + len(stated)), rank


def is_vital(fact: str) -> bool:
    """Whether it tells of health, diet or a disability, whoever's."""
    return bool(_VITAL.search(_fold(fact)))


def is_personal(text: str) -> bool:
    return bool(_FIRST_PERSON.search(_fold(text)))


def is_retraction(text: str) -> bool:
    return bool(re.search(r"\b(?:no longer|any ?more|nicht mehr|ya no)\b", _fold(text)))


def is_correction(text: str) -> bool:
    return bool(_CORRECTION.search(_fold(text)))


def _rank(sentence: str) -> Rank:
    if _SUPPOSED.search(sentence):
        return Rank.NONE
    if _VITAL.search(sentence) and _OWN_VITAL.search(sentence):
        return Rank.VITAL
    if _IDENTITY.search(sentence) or _INSTRUCTION.search(sentence):
        return Rank.IDENTITY
    return Rank.PREFERENCE if _PREFERENCE.search(sentence) else Rank.NONE


def _question_start(sentence: str) -> int:
    """Its length, if it asks nothing."""
    if not sentence.endswith(("?", "？", "؟")):
        return 0 if _UNMARKED_QUESTION.fullmatch(sentence) else len(sentence)
    indent = len(sentence) - len(sentence.lstrip())
    clause = _QUESTION_CLAUSE.search(sentence[indent:])
    # A few words before it, as in "By the way, who came?", state nothing.
    states = clause and is_personal(sentence[: indent + clause.start()])
    return indent + clause.start() if clause and states else 0


def _fold(text: str) -> str:
    return fold_text(text).replace("’", "'")
