"""Lists of English words. A word that neither these nor the examples know is taken for a name."""


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


ARTICLES = word_set("a an the my our")
QUESTION_WORDS = word_set("what which who whom whose when where why how")
AUXILIARIES = word_set(
    "am is are was were do does did have has had can could will would shall should may might must"
)
STATEMENT_VERBS = word_set("""
    arrives belongs brings buys calls charges closes comes delivers gets goes hates likes lives
    loves opens owns pays prefers runs says sells starts supplies takes uses wants works
    """)
NEGATIONS = word_set("not no never dont without except excluding nor neither cancel undo reverse")
HEDGES = word_set("""
    if unless maybe perhaps suppose whether or once twice until when later someday sometime ish lol
    """)
VAGUE_AMOUNTS = word_set(
    "some few several couple many much lots loads bunch about around roughly half"
)
STOP_WORDS = (
    ARTICLES
    | QUESTION_WORDS
    | AUXILIARIES
    | NEGATIONS
    | HEDGES
    | VAGUE_AMOUNTS
    | word_set("""
    i me we us you your he she him his her it its they them their em this that these those there
    here be been being and but so than then as because since while at by for from in into of off
    on onto out over per to up down with under above below between through during before after any
    all each every both more most less least other another anything everything something nothing
    also just only too very please now again yet already ago via vs versus against mine ours
    """)
)

# Words that count single things, and words for an unknown number of them.
CONTAINERS = word_set("""
    cans bottle bottles packet packets bag bags bars tin tins jar jars tub tubs carton cartons
    loaf loaves tube tubes pot pots cup cups pint pints block blocks
    """)
MEASURES = CONTAINERS | word_set("x unit units piece pieces pcs item items can bar pack packs")
BULK_UNITS = word_set(
    "case cases box boxes crate crates tray trays pallet pallets kg kilos litres liters"
)

# Ordinary words that belong to a name when they stand before one ("low fat milk"), or after it.
NAME_PREFIXES = word_set("""
    low hot cold free range whole still big small large little long short light dark bin table
    picture star shopping top extra full fresh mixed plain diet bar paper baked crushed frozen
    book log stick bottle tin cup hand ready cool hard super night fine old clear love
    """)
NAME_SUFFIXES = (
    CONTAINERS
    | BULK_UNITS
    | word_set("""
    bar pie pies pack basket baskets table light set book books stick sticks log logs drops
    """)
)

COMMON = STOP_WORDS | word_set("""
    able absolutely according account accountant across actual actually afternoon ah ahead almost
    alone along alright altogether always amount amounts answer anybody anymore anyone anyway
    anywhere apiece appreciate approx approximately area asap ask atm attention available away
    awesome back bad badly ballpark bank banked based basically became become began begin behind
    believe best bet better biggest bit bits bloody bookkeeper boss bother bought brief briefly
    brilliant bring brought buck bucks buddy busy buy call called came care carry certain chance
    change cheap check cheers clear client close closer combined come coming compare compared
    comparison complete completely cool copies count critically curious current currently damn
    dangerously data date dear decent definitely department dept detail detailed did different
    display doing dollar dollars done dosh due earlier early either else end enough entire
    especially euro euros even evening ever everyone exact exactly expect expensive explain fab
    fair fairly fall far fare fared faring fast favorite favorites favourite favourites feel fell
    fetch figure final find fine first flag folks form format further gave general generally
    generate generated get getting gimme give given glance go goes going gone good goods got
    gotten grab grand great gross guess guy guys hand handy happen happened happening hard hear
    hello help hey hi high higher highest hit hiya hmm hold holding honestly hope huh idea ideally
    im imagine immediately important including info instead interested keep kept kind kindly knew
    know last late lately latest leading learn leave left let level like likely line little look
    looked looking lot love lovely lower made main mainly make manage managed manager mate matter
    mean measured meeting mention mind minute moment morning mostly move name near nearing nearly
    need needed net next nice night normal normally number off oh oi ok okay old one ones
    opening order
    ordered ought overall own owner paid part particular partner past pay peek pence percent
    perform performance period place phone plenty pls plz point policy
    possible possibly pound pounds prefer
    present presently pretty previous prior probably produce provide pull punter purchased put
    question quick quickly quid quiet quite ran ranked rather read ready real really recall recent
    recently regarding remain remaining remember remind rest result results right rough run
    rundown said same saw say see seem seen send share shopper show shown side simple simply sit
    sitting situation slow snapshot somebody someone soon sorry sort sorted spare specific
    specifically spend spent spreadsheet start state stats status stay still stuff such suggest
    sum super supplies supply sure ta take taken talk tell terms thank thanks thing things think
    tho though thought thru thx til till time times together told tonight took total totally
    toward towards track tried try turn type uh um understand update upon urgent urgently use used
    usual usually value view wait want wanted way well went whatever whats whole wise wish within
    wonder wondering word work worked working worry worse worst worth wrong ya yeah yep yes yo
    """)

_SHORT_FORMS = """
    tmrw=tomorrow, tmr=tomorrow, tomoz=tomorrow,
    whats=what is, hows=how is, whos=who is, wheres=where is, thats=that is, theres=there is,
    howd=how did, whatd=what did, dont=do not, doesnt=does not, didnt=did not, isnt=is not,
    arent=are not, wasnt=was not, werent=were not, havent=have not, hasnt=has not, wont=will not,
    won't=will not, cant=can not, can't=can not, cannot=can not, shouldnt=should not,
    let's=let us, lets=let us, im=i am, ive=i have, weve=we have, gimme=give me, wanna=want to,
    gonna=going to, gotta=got to, u=you, r=are, ur=your, pls=please, plz=please, wat=what,
    wot=what, wots=what is, wats=what is, wht=what, hw=how, wk=week, wks=weeks, mth=month,
    mths=months, mo=month, yr=year, yrs=years, qtr=quarter, yday=yesterday, wknd=weekend,
    thru=through, til=until, rev=revenue, ytd=year to date, mtd=month to date, wtd=week to date,
    qtd=quarter to date, teh=the, lst=last, lo=low, ad=add, howmuch=how much, howmany=how many,
    w/o=without, lastweek=last week, instock=in stock, lowstock=low stock
"""
SHORT_FORMS = dict(pair.strip().split("=") for pair in _SHORT_FORMS.split(","))
