"""Words that tell what a figure is of, in English, German, Spanish and French.

The patterns are for text that has been through `fold`, and in which each figure is a run of `#`.
"""

import re
import unicodedata
from functools import lru_cache

from agents.capabilities.checking.dates import compile_on_use


@lru_cache(maxsize=4096)
def _fold_character(character: str) -> str:
    if character in "*_`\\#" or character.isspace():
        return " "
    return "'" if character == "’" else unicodedata.normalize("NFKD", character)[0].lower()[0]


def fold(text: str) -> str:
    """In lower case, without accents or Markdown's marks, and with each character in its place."""
    return "".join(map(_fold_character, text))


def _any(words: str) -> re.Pattern[str]:
    return compile_on_use(rf"(?<!\w)(?:{words})(?!\w)")


def _before(words: str) -> re.Pattern[str]:
    """One of these words at the end of a text, but for articles and hedges."""
    skipped = (
        r"the|an?|your|its|their|about|around|roughly|nearly|almost|just|only|de[mnrs]?|die|das"
        r"|im|rund|etwa|el|l[aoe]s?|del|du|au|un|unos|environ|en|in|on|am"
    )
    return compile_on_use(rf"(?<!\w)(?:{words})(?: +(?:{skipped})){{0,3}}(?: +| *l'| *d')?$")


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_UNIT = r"(?:days?|weeks?|months?|period|fortnight|tagen?|wochen?|monate?n?|zeitraums?|dias?"
_UNIT += r"|semanas?|mes|meses|periodo|jours?|semaines?|mois|periode)"
EARLIER_PERIOD = _any(
    rf"(?:previous|prior|preceding|earlier|vorherigen?|vorigen?|vorangegangenen?) (?:\S+ )?{_UNIT}"
    rf"|{_UNIT} (?:before(?! yesterday| last| christmas)|earlier|prior|davor|zuvor"
    r"|anterior(?:es)?|previos?|precedente?s?|d'avant|plus tot|antes)"
    r"|vor(?:woche|monats?|periode|zeitraums?|tag)|previously|la veille"
    r"|^ *(?:previous|prior|before|vorher|zuvor|antes|anterior|avant) *$"
)
VAGUE_PERIOD = _any(
    r"weekends?|weekdays?|wochenende|fin de semana|week-end|christmas week|most days|(?:last"
    r"|final) days|(?:holiday|same|other|next"
    rf"|following|first|second|third|fourth|final|opening|ersten?|zweiten?|primera?"
    rf"|premiere?) {_UNIT}"
    r"|(?:first|second) half|(?:last|this|a) year|vorjahr|quarter|q[1-4]|before last|(?:week"
    r"|kw) \d+"
    r"|(?:days?|weeks?|months?) (?:ago|after|later)|rest of|since then|seitdem|desde entonces"
    r"|(?:for|over|across) the (?:week|month)(?! of| from| to)"
)
RELATIVE_PERIOD = _any(
    r"(?P<two_days_ago>day before yesterday|vorgestern|anteayer|avant-hier)"
    r"|(?P<today>today|heute|hoy|aujourd'hui)|(?P<yesterday>yesterday|gestern|ayer|hier(?! ist"
    r"| sind))"
    r"|(?P<this_week>this week|dieser? woche|esta semana|cette semaine)"
    r"|(?P<past_week>(?:the last|past) week|ultima semana|derniere semaine)"
    r"|(?P<last_week>last week|(?:letzte|vergangene)[nr]? woche|semana pasada"
    r"|semaine (?:derniere|passee))"
    r"|(?P<this_month>this month|month[ -]to[ -]date|diese[nmrs] monats?|este mes|ce mois(?:-ci)?)"
    r"|(?P<past_month>(?:the last|past) month|ultimo mes|dernier mois)"
    r"|(?P<last_month>last month|(?:letzte|vergangene)[nr]? monats?|mes pasado"
    r"|mois (?:dernier|passe))"
    r"|(?P<this_period>(?:this|current) period|^ *(?:now|current|jetzt|aktuell|ahora|actual) *$)"
    r"|(?P<christmas_eve>christmas eve|heiligabend|nochebuena)|(?P<christmas>christmas day)"
    r"|(?P<boxing_day>boxing day)|(?P<new_years_eve>new year's eve|silvester|nochevieja)"
)
HOLIDAYS = {
    "christmas_eve": (12, 24),
    "christmas": (12, 25),
    "boxing_day": (12, 26),
    "new_years_eve": (12, 31),
}
# A date after one of these is one end of a period, and does not say which period.
OPEN_ENDED = _before(
    r"until|till|through|to|as of|as at|including|bis"
    r"|(?<!week )(?:ending|ended|starting|beginning)"
    r"|bis zum|stand|hasta|jusqu'(?:au|a)|early|late|mid-?|end of|start of"
)
SINCE = _before(r"(?:since|seit|desde|depuis)[^#,;]{0,25}|ab")
# Words that pick out a part of a period without naming it.
PART = _any(
    r"best|worst|busiest|quietest|slowest|strongest|weakest|peak\w*|high\w*|low\w*|top|biggest"
    r"|rang\w+|between|days?|daily|weeks?|weekly|beste\w*|\w+ste[nr]?|tage?|woche|mejor|peor|dias?"
    r"|semana|meilleure?|pire|jours?|journee|semaine|(?:from|von|desde)(?= +#)"
)
HOUR = compile_on_use(
    r"(?<![\w:])(?P<hour>\d\d?)(?P<clock>:[0-5]\d|(?=[ \d:–-]{0,9}(?:(?:to|and|bis|und) \d\d? ?)?"
    r"(?:[ap]\.?m|uhr|h)\b))? ?(?P<half>[ap]\.?m\b|uhr\b|h\b)?"
    r"(?: ?(?:[-–]|to|and|bis|und|a|y|et)(?: las)? ?(?P<end>\d\d?)(?::\d\d)? ?"
    r"(?P<end_half>[ap]\.?m\b|uhr\b|h\b)?)?"
)

_AGAINST = (
    r"than|vs\.?|versus|against|compared (?:with|to)|ahead of|behind|beat(?:ing|s)?|outsold"
    r"|outselling|overtook|unlike"
    r"|instead of|rather than|gegenuber|verglichen mit|vergleich (?:zu[mr]?|mit)|hinter|vor"
    r"|frente al?|comparado con|respecto al?|por (?:delante|detras|encima|debajo) del?|contre"
    r"|par rapport (?:a|au)|devant|derriere"
)
_MOVED = (
    r"up|down|rose|fell|grew|dropped|slipped|climbed|jumped|dipped|went|rising|falling|increase\w*"
    r"|decrease\w*|rise|fall|drop|stieg\w*|sank\w*|fiel\w*|subi\w+|baj\w+|pas[os]\w*|hausse|baisse"
    r"|grown|risen|fallen"
)
AGAINST = _any(_AGAINST)
CLAUSE_BREAK = compile_on_use(
    rf"[,;:()|—→·]|\.(?= )| [-–/] |(?<!\w)(?:{_AGAINST}|(?<=# )to(?! order| reorder)|(?<=#   )to"
    rf"|(?:bei|with|for|pour|con) (?:an?|einem|einer|une?)|without|and|but|while|whereas|then"
    r"|followed|plus|to(?= [^#,;]{1,30}'s? +#)"
    r"|on(?= ¤+'s +#)|which|so(?! far)|und|aber|wahrend|gefolgt|sowie|y|pero|mientras"
    r"|seguid[oa]|et|mais|tandis|puis|suivie?"
    r"|(?:from|to|with|of|on|for|across|von|auf|mit|bei|aus|de|a|con|avec|sur)"
    r"(?= +(?:(?:the|an?|your|about|around|roughly|nearly|just|over|under) +){0,2}#))(?!\w)"
)
TIE = compile_on_use(r" (?:of|von|de) +(?:\w+ +)?#")
AND = _any(r"and|or|und|y|et|&")
# A clause that starts with one of these does not take the words before it as its label.
NEW_MATTER = _any(r"and|but|while|whereas|und|aber|y|pero|et|mais|on|across")
PASSIVE = compile_on_use(r" (?:w(?:as|ere)|(?:ha(?:ve|s) been)|wurden?|fueron|ont ete) ")
LIST_GAP = compile_on_use(
    r" *(?:,|,? *(?:and|und|y|et|bzw\.|&|/|vs\.?|versus)) *(?:(?:the|d[eia][ers]|el|l[aoe]s?) )?"
)
RESPECTIVELY = _any(r"respectively|jeweils|bzw|respectivamente|respectivement")
# What comes after one of these may be what the figure is set against, and not what it is of.
REFERENCE = _before(
    rf"{_AGAINST}|(?:{_MOVED}|higher|lower)\b[^,;.]{{0,25}} (?:on|from|over|since)"
    r"|above|below|after|before|like|(?:sur)?passed|exceed\w+|topp?(?:s|ed)|edged(?: out| past)?"
    r"|trail\w+|outperform\w+|improv\w+ on"
    r"|match\w+|als|nach|que|tras|apres|sobre|led by|driven by|thanks to|despite|of which"
)
EXCLUDED = _before(
    r"without|excluding|except|apart from|other than|not|non-|wide|net of|including|ohne|ausser|sin"
    r"|excepto|sans|hors|leaving out|minus|abzuglich|after|before|nach|tras|apres"
)
NEGATION = _any(r"no|not|\w+n't|nothing|keine?n?|nicht|aucune?|pas")
# A figure after one of these is a baseline, of another period or subject than the one in hand.
BASELINE = _before(
    rf"{_AGAINST}|(?:{_MOVED})\b[^.;]{{0,30}}\b(?:from|von|desde)|(?:up|down) +on|\(was|statt|nach"
)
FROM_TO = compile_on_use(r"(?:from|von|de) +#+[^#,;]{0,30}\b(?:to|auf|a) +#|#+ *(?:→|->) *#")
# Between two figures of one measure.
PAIR_GAP = compile_on_use(
    rf"[^#.;]{{0,30}}?(?:\b(?:{_AGAINST}|auf|(?:up|down) +(?:from|on))(?!\w)|→|->)[^#,;]{{0,25}}"
    r"|[^#.;]{0,30}(?<!c[ao]me)(?<!comes) to(?: [^#,;]{1,25}'s?| about| just)? +| +a +"
)
EARLIER = _any(r"before|previous\w*|prior|earlier|last|then|ago|used to|zuvor|vorher|antes|avant")
# A figure after one of these may be of everything, whatever is named beside it.
OUT_OF = _before(
    r"(?:#|one)(?: +\w+s)?,? +(?:of|sur)|(?:out|slice|share|part|chunk|bulk|most|much|half|third"
    r"|quarter|fifth) of|(?:above|below|under|over|beats?|towards?|to) (?:the|your)"
    r"|(?:drag|pull|push|lift|bring|brought|help)\w* (?:the|your) [^#,;]{1,20} to"
)
WHOLE = _any(
    r"(?:whole |entire )?(?:shop|store|business)(?:-?wide| as a whole)?|overall"
    r"|totall?\w*|in all|altogether"
    r"|global\w*"
    r"|all products|all(?= #)|(?:full|whole|entire)(?= order| list)|combined|together"
    r"|\w*gesamt\w*|zusammen|laden|tienda|magasin|boutique|ensemble"
)
EVERYTHING = _any(
    r"shop|store|business|overall|global\w*|all products|gesamtumsatz|laden|tienda|magasin"
)
ANOTHER = _any(
    r"next|others?(?! way| hand)|rest|remaining products|runner-up|rival|another|nachste\w*"
    r"|andere\w*|ubrigen"
    r"|siguiente|otr[oa]s?|demas|suivante?s?|autres?"
)
APPOSITION = compile_on_use(r"[ ,:]*(?:(?:is|was|came|comes|up)[ ,:]+)?(?:(?:the|your) )?")
PRONOUN = _any(r"it|its|they|their|them|that (?:day|week|month)|davon|ils|elles?")

FROM = _before(r"from|von|desde")
CHANGE = _any(
    r"up|down|ros?e|ris\w+|f[ae]ll\w*|gr[eo]w\w*|drop\w*|\w+creas\w+|gain\w*|los[ts]\w*|chang\w+"
    r"|differen\w+|diff|more|less|fewer|higher|lower|ahead|behind|above|below|by|gap|extra|add\w*"
    r"|dip\w*|slip\w*|jump\w*|climb\w*|declin\w+|swing|mov\w+|short|better|worse|off|vs|delta|um"
    r"|mehr|weniger|plus|minus|\w*stieg\w*|\w*sunken|sank\w*|\w*anderung|ruckgang|zuwachs|\w+lust"
    r"|gewinner|verlierer|zu|uber|unter|mas|menos|sub\w+|baj\w+|ca[iy]\w+|aument\w+|cambi\w+"
    r"|varia\w+"
    r"|crec\w+|gan\w+|perd\w+|moins|hausse|baiss\w+|recul\w*|progress\w+|ecart|evolution|gagn\w+"
    r"|shy|apart|than|beat\w*|trail\w*|improv\w+|exceed\w*|shr[aiu]nk"
    r"|augment\w+|chut\w+|winners?|trend|impact|δ|[-+−▲▼↑↓](?= ?#)|(?<=[-+−])#+"
)
CHANGE_BEFORE = _before(
    r"(?<!made )(?<!make )(?<!makes )(?<!making )(?<!ed )(?<!rang )(?<!took )(?:up|down)(?: by)?"
    r"|(?:rose|fell|grew|dropped|increased|decreased|slipped|climbed|jumped|gained)(?: by)?"
    r"|(?:rise|fall|drop|increase|decrease|gain|change) of|(?:hausse|baisse) de"
)
CHANGE_AFTER = compile_on_use(
    r" *(?:higher|lower|increase|decrease|rise|drop|(?:more|less|fewer)(?: \w+)? than|weniger)\b"
)
SHARE_AFTER = compile_on_use(r" *(?:share|of (?!growth|change)|des \w|del total|du total)")
_MAKES_UP = r"ma[dk](?:e|es|ing) up|account\w* for"
SHARE_BEFORE = _before(rf"share(?: of| was| is)?|{_MAKES_UP}|anteil von")
PART_OF_SHOP = _any(rf"(?:{_MAKES_UP}) +#+ +of (?:your|the shop's|all|total)")
HEADING_FORMS = {
    "change": _any(r"change|difference|growth|veranderung|cambio|variacion|variation|evolution"),
    "share": _any(r"share|anteil|cuota|part"),
}
AVERAGE = _any(
    r"averag\w+|avg|mean|usual\w*|typical\w*|normal\w*|ordinary|expect\w*|daily|weekly|monthly|rate"
    r"|pace|(?:an?|per|each|every|pro|am|al|por|par) (?:trading )?(?:day|week|month|tag|woche"
    r"|monat|dia"
    r"|semana|mes|jour|semaine|mois)|\w*schnitt\w*|\w*taglich\w*|\w*ublich\w*|gewohnlich\w*|sonst"
    r"|medi[oa]|promedio|diari[oa]s?|habitu\w+|moyen\w*|quotidien\w*|ø|(?<=/) ?(?:day|tag|dia"
    r"|jour|j)"
)
AVERAGE_BEFORE = _before(
    r"(?:usual|typical|normal|average)(?: \w+day(?:'s)?)?(?: of| is| was| \()?"
    r"|(?:usual|typical|normal|average) \w*day (?:brings(?: in)?|takes|makes|you take)"
)
AVERAGE_AFTER = compile_on_use(
    r" *(?:\w+ +)?(?:(?:an?|per|pro|al|por|par) |/ ?)(?:day|tag|dia|jour)\b(?! earlier| before)"
    r"| *(?:on|for) an? (?:usual|typical|normal|average)"
)
NOUN_GAP = compile_on_use(
    r"[ -]*(?:(?:in|of|de|an|en|im|auf|worth of|more|fewer|net|total|gross|were|are|still) +"
    r"|d'){0,2}"
)

# Words that name nothing, so that a clause with no others can only be about what is in hand.
FILLERS = _words(
    """a an the and or but so that this these those it its s they their them there here you your we
    our i is are was were be been being has have had ve re do did does will would ll come comes came
    to of in on at for from with by over about around roughly nearly almost just only under across
    during as far up down now currently still also stood stands reached hit at all which what how
    much many got get saw yes no net gross right exactly approximately amounted was per each both
    rose fell grew dropped went edged slipped climbed jumped eased increased decreased improved
    stiegen stieg gestiegen sank sanken gesunken fiel um totalling amounts ran sits
    period meanwhile figure figures number
    der die das den dem des ein eine einen im am vom zum bis und bei mit auf von fur es sie du ihr
    dein deine ihre war waren ist sind lag lagen liegt betrug betrugen betragt hat hast haben gab
    rund
    etwa noch wurden wurde el la los las un una del de en al y con por fue fueron es son hubo tu tus
    su sus se ha han has hay unos le les l d du au aux et avec pour est sont ete etait ont avez vous
    votre vos il ce environ eleve"""
)
# Everyday words that are in names too. Alone, one of them names nothing.
COMMON_WORDS = FILLERS | _words(
    """whole free range still pack packs bar box bag roll ground white black red green brown blue
    mixed fresh large small medium big mini plain light dark hot cold new old best top good day
    daily
    week month half full long short high low extra super value special classic original set case
    other none one two first second last next sea hill farm supplies supplier wholesale shop store
    house home local sliced liquid item items product products well out off back own mix piece"""
)
