"""Patterns for the words around a figure, in English, German, Spanish and French."""

import re
from decimal import Decimal


def _at_end(words: str) -> re.Pattern[str]:
    """One of these words at the end of a text, but for Markdown's marks and an article."""
    pattern = rf"(?:(?<!\w)(?:{words}))(?:\s(?:an?|the|un|el|los|las|de|les))?[\s*_(+−-]*$"
    return re.compile(pattern, re.IGNORECASE)


CURRENCY_CODES = "(?:USD|GBP|EUR|JPY|CHF|CAD|AUD|NZD|INR|CNY|MXN|BRL|SEK|NOK|DKK|PLN|ZAR)"
CURRENCY_SIGNS = "[$£€¥₹₩]"
CURRENCY_BEFORE = re.compile(rf"(?:\b[A-Z]{{1,2}}\$|{CURRENCY_SIGNS}|\b{CURRENCY_CODES})\s?[-−]?$")
UNIT_AFTER = re.compile(
    r"[\s-]?(?P<percent>[%％]|per\s?cent\b|prozent\b|por\s?ciento\b|pour\s?cent\b)"
    r"|(?P<cents>p\b|[\s-]?(?:¢|cents?\b|pence\b|centimes\b|c[eé]nt(?:im|av)os\b))"
    r"|\s?[$£€¥₹₩円元](?!\d)"
    rf"|[\s-]?(?:{CURRENCY_CODES}|euros?|dollars?|d[oó]lares|pfund)\b",
    re.IGNORECASE,
)
SCALES = {
    word: Decimal(10) ** power
    for power, words in {
        3: "k grand thousand tsd tausend mil mille",
        4: "万",
        5: "lakh lakhs",
        6: "m mn million millions mio millionen millón millones",
        7: "crore crores",
        8: "億 亿",
        9: "bn billion mrd milliarde milliarden milliard milliards",
    }.items()
    for word in words.split()
}
SCALE = re.compile(
    rf"(?!\sm\b(?-i:(?<=m)))\s?({'|'.join(SCALES)})(?![a-zà-ÿ])(?:\.(?=\s?[€£$]))?", re.IGNORECASE
)
SPELLED = {
    word: number
    for number, word in enumerate(
        """two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
        sixteen seventeen eighteen nineteen twenty""".split(),  # noqa: SIM905
        2,
    )
}

ABOUT = _at_end(
    r"~|≈|about|around|roughly|approx\.?|approximately|some|circa|ca\.?|close to|near|call it"
    r"|averag\w+|etwa|rund|ungefähr|um die|unos|unas|alrededor|aproximadamente|cerca|en torno a"
    r"|environ|autour|à peu près|quelque"
)
ABOUT_AFTER = re.compile(r"[*_]*(?:-?ish|\s(?:or so|environ|aprox\w*|mark))\b", re.IGNORECASE)
OVER = _at_end(
    r">|over|above|past|more than|at least|topp(?:ed|ing)|exceed\w*|über|mehr als|gut|mindestens"
    r"|pass(?:ed|ing|es)?|cross(?:ed|ing)|clear(?:ed|ing)|beat|broke|beyond|north of|surpass\w*"
    r"|más|supera\w*|plus|dépass\w*"
)
UNDER = _at_end(
    r"<|under|below|less than|fewer than|short of|shy of|nearly|almost|unter|weniger als|knapp"
    r"|fast|beinahe|casi|menos|presque|près|moins"
)
BETWEEN = _at_end("between|zwischen|entre")
JOINS = {", ", *(f" {word} " for word in ("and", "or", "to", "und", "bis", "y", "a", "et", "à"))}
# "The last 30 days, and the 30 before."
SAME_UNIT = _at_end("the|those|last|previous|prior|den|los|les")
PACK_OF = _at_end(r"(?:pack|box|carton|paquete|caja|lot|bo[iî]te|paquet)\w*\s(?:of|de)")
_FILLER = r"(?:\s(?:by|of|um|un|de|about|around|roughly|nearly|almost|just|over|under)){0,3}"
RISE = re.compile(
    rf"(?:\b(?:up|rose|grew|increased?|stieg|subió|hausse){_FILLER}[\s*]+|(?<!\w)\+)$", re.I
)
FALL = re.compile(
    rf"(?:\b(?:down|fell|dropped|decreased?|sank|bajó|baisse){_FILLER}[\s*]+|[\s(*][-−])$", re.I
)
RISE_AFTER = re.compile(r"[*_]*\s(?:higher|more|increase|rise|growth|up|mehr|más|de plus)\b", re.I)
FALL_AFTER = re.compile(
    r"[*_]*\s(?:lower|less|decrease|fall|drop|decline|down|weniger|menos|de moins)\b", re.I
)

# Days in each unit of time.
PERIODS = {
    word: days
    for days, words in {
        1: "day days tag tage tagen día días jour jours",
        7: "week weeks woche wochen semana semanas semaine semaines",
        30: "month months monat monate monaten mes meses mois",
        365: "year years jahr jahre jahren año años an ans",
    }.items()
    for word in words.split()
}
_PERIOD = rf"(?:{'|'.join(PERIODS)}|hours?)\b"
IN_YEAR = _at_end(r"in|since|during|year|until|q[1-4]|h[12]|christmas|im jahr|seit|en|desde|depuis")
# A plural after a number, which is then a count.
COUNTED = re.compile(
    r" (?!pounds|bucks|francs|pesos|libras|livres|less|plus|this|across|versus|thanks|sales|takings"
    r"|gross|refunds|dans|sans|moins|mais|puis|depuis|menos|tras|mientras)[a-z]{3,}s\b"
)
OWN_POINTS = {"ideas", "things", "options", "ways", "steps", "tips", "suggestions", "questions"}
EXAMPLE = re.compile(r"[“\"«][^\W\d]+ [^“”\"«»\s]+ [^“”\"«»]{1,80}[”\"»]")  # “Add 24 to tea”.
SOME_ROWS = _at_end("top|first|best|bottom|other|next|erste[n]?|besten|primer[oa]s")
UUID = re.compile(r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b", re.IGNORECASE)
NO_FIGURE = re.compile(
    rf"https?://\S+|\]\([^)\s]*\)|{UUID.pattern}"
    r"|\b(?=\d+[a-f]+\d)[0-9a-f]{6,}\b"
    r"|^[\s>#*]{0,8}\d{1,3}[.)](?=[\s*])|\b\d+(?:st|nd|rd|th|er|re|e|ème|\.?[ºª])(?!\w)"
    r"|(?:#|\b(?:no\.|nr\.|n\.?[º°]|number|rank(?:ed)?|place|platz|rang|puesto|número|numéro|step"
    r"|page|p\.|seite|página|kw|version))\s?\d{1,3}(?!\d|[.,]\d)"
    r"|\b(?:week|woche|kalenderwoche|semana|semaine)\s[0-5]?\d(?!\d|[.,]\d|\s?[%€]|\s[a-z]+s\b)"
    r"|(?<!will )(?<!['’]ll )(?<!ould )(?<!only )"  # "It will last 7 days" has a figure.
    r"\b(?:last|past|next|previous|prior|preceding|letzten|vorherigen|vergangenen|nächsten"
    rf"|últim[oa]s|próxim[oa]s)\s(?:\d+(?:,|,?\sor)\s){{0,3}}\d+\s{_PERIOD}"
    rf"|\b\d+(?:-|\s(?:derni[eè]re?s|prochaine?s)\s){_PERIOD}",
    re.IGNORECASE | re.MULTILINE,
)
