"""How shopkeepers ask about sales and stock. A phrase comes before the words that it holds."""

from agents.providers.offline.english import word_set

_THINGS = "(products?|items?|lines?|things?|stuff|goods|skus?|1|ones)"
_PLACE = "(locations?|branch|branches|outlets?)"
_CATEGORY = "(category|categories|departments?|dept|sections?|aisles?)"
_SUPPLIER = "(suppliers?|vendors?|wholesalers?)"
_EACH = "(by|per|each|every|for each|across)"
_CHART = "(charts?|graphs?)"
_ORDERS = "(orders|transactions|receipts|baskets|customers|shoppers|people|punters)"
_PEOPLE = "(customers|people|shoppers|folks)"
_SELL = "(sell|sells|sold|selling|shift|shifted|shifting|move|moved|moves|moving)"
_BOUGHT = "(buy|buys|buying|bought|purchased)"
_BUY = "(order|reorder|re order|buy|get in)"
_SHOULD = "(should|do|shall|must|would|will|can) (i|we) [be|need to|have to]"
_RISE = "(grew|grown|growing|rose|risen|rising|increased|improved|gone up|went up|picked up)"
_FALL = "(fell|fallen|falling|dropped|dropping|declined|decreased|gone down|went down)"
_ORDERING = "order|reorder|buy|ordering|enough|need"
_TO_LAST = "((to last|to cover) [me|us] [for] [next]|for (next|coming))"
_ALMOST = "(nearly|almost|about to|close to|getting|running|going to)"

FIRST = (
    f"pie {_CHART}|as pie => chart=pie",
    f"(bar|column) {_CHART}|as bars => chart=bar",
    f"line {_CHART} => chart=line",
    "ever|[of|for] all time|on record|since we (opened|started)|so far overall => ever",
    "year (on|over) year|yoy => last_year",
    f"{_ORDERING}: {_TO_LAST} {{to_last:9}} days",
    f"{_ORDERING}: {_TO_LAST} {{weeks_to_last:9}} weeks?",
    f"{_ORDERING}: {_TO_LAST} fortnight => weeks_to_last=2",
    f"{_ORDERING}: {_TO_LAST} week => weeks_to_last=1",
    f"{_ORDERING}: {_TO_LAST} month => to_last=30",
    "^ [what about|how about] (to last|to cover|make it|make that) {to_last:9} days",
    "^ make (it|that)|if (you|i|we)",
    "[purchase] (order|po) number {number:9} => ask=on_order",
    "number 1 => order=highest sellers",
    "(run|running|runs|sell) out [of] (first|next|soonest) => ask=cover",
    "[going to|will] run out [(in|within) next|within] {within:9} days => ask=cover",
    "[put] on next order|(order|buy) next => ask=reorder",
    "how long [until|till|before] => ask=cover",
    "[break down|broken down|split] by (day of week|days of week) => group=weekday split",
    "days? of week => group=weekday",
    "when (in|during) day => when",
    "(make|makes|made|making) up",
    "these days|at moment|at minute|right now|all told|in total|in all|altogether|so far",
)

PHRASES = (
    "that (day|week|month|hour|product|item|category|supplier) => winner",
    f"{_THINGS} (that|which) => things",
    "^ (is|are) {include} (running low|low) => held",
    "^ (are|am|have) (we|i) [running|run|sold|getting] (low on|short of|out of) {include} => held",
    "(got|have) any {include} => held",
    # Whole requests.
    "[morning|daily] (briefing|brief|rundown)|(morning|daily) update|catch me up => ask=briefing",
    "what do i need to know => ask=briefing",
    "order|po: ^ (receive|book in|check in) [half|part|some] => command",
    "[status of] [purchase] (order|po) {number:9} [arrived|come in|came in] [yet] => ask=on_order",
    "(on order|purchase orders) (from|with) {from} => ask=on_order",
    "^ list [all] orders $ => ask=on_order",
    "on order|(open|outstanding|pending) [purchase] orders|purchase orders => ask=on_order",
    "(orders|deliveries) [are] (outstanding|open|due|to come)|waiting (on|for) => ask=on_order",
    "(dead|unsold|stale|stagnant|obsolete) (stock|inventory)|(gathering|collecting) dust"
    " => ask=dead",
    f"(not|never) [been] {_SELL} [at all|any|anything] $|(not|never) (sold|sell) [at all]"
    " => ask=dead",
    f"[{_PEOPLE}] ({_SELL}|{_BOUGHT}|go|goes|get) [most] together|pairs|pairings"
    "|combinations|bundle => ask=together",
    f"[else] [do] [{_PEOPLE}] ({_SELL}|{_BOUGHT}|go|goes|pairs) [most often|most|best]"
    f" (with|alongside|along with) {{include}} => ask=together",
    "who buy {include} also buy => ask=together",
    "why|explain|(drove|caused|explains|is behind) [change|drop|rise|fall] => ask=why",
    f"({_RISE}|up) most|biggest (rise|increase|growth) => change order=highest",
    f"({_FALL}|down) most|biggest (fall|drop|decrease) => change order=lowest",
    "changed most => ask=why",
    "risers|fallers => ask=why",
    "days of (cover|stock|supply)|stock cover|days [are] left|how many days [worth] => ask=cover",
    "when (will|do|does) [we|i] run out|(will|going to) run out $|(run|sell) out [of]"
    " (when|first) => ask=cover",
    "when (will|does) {include} (run|sell) out => ask=cover",
    "last [me|us|for] $ => ask=cover",
    "reorder (levels?|points?) (of|for|on) => ask=lookup",
    "(at or below|at or under|below|under|at) [their|its] (reorder|minimum|par) [levels?"
    "|points?] => state=low",
    f"{_SHOULD} {_BUY} from {{from}} => ask=reorder",
    "(order|reorder) list (for|from) {from} => ask=reorder",
    "(order|reorder|shopping) (list|quantities)|reordering|ordering|to reorder => ask=reorder",
    f"{_SHOULD} {_BUY} [more]|(need|have) to {_BUY} [more]|what to {_BUY}|reorder => ask=reorder",
    # Stock.
    f"{_ALMOST} (run out|out|sell out|gone|empty|low|short) [of stock|of|on stock|on] => state=low",
    "where are we short => state=low",
    "(low|short) [on|in|of] [stock|inventory]|shortages|restock|restocking|topping up => state=low",
    "out of stock|sold out [of]|(run|ran) out [of]|out of|not in stock|(zero|no) stock"
    " => state=out",
    "(retail|selling|shelf) (value|price value)|at (retail|selling|shelf|sale) [prices?] => retail",
    "at cost [prices?] => worth",
    "(stock|inventory) (value|valuation)|value of [all] (stock|inventory) => measure=stock_value",
    "[money|cash] [is|have (we|i) got|do (we|i) have] tied up => measure=stock_value",
    "value of {include} (stock|inventory) => measure=stock_value",
    "(have|got|hold) most of => held order=highest",
    "(have|got|hold) (least|fewest) of => held order=lowest",
    "worth of stock => measure=stock_value",
    "worth|valuable => worth",
    "in stock|on hand|on (shelf|shelves)|(stock|inventory) [levels?|count]|left|remaining => held",
    "holding|hold|sitting|available|enough => held",
    "(do|does) (we|i) [still] (sell|stock|carry) [any] {include} $ => ask=lookup",
    "look up|lookup|details|info|information|tell me about|search for|sku|code => ask=lookup",
    "how (do|can|should) (we|i) (compare|look) => how compare",
    "how (do|can|should) (i|we|you|customers)|how to => how_to",
    "^ (can|could|may) (i|we) (see|get|have)",
    "^ (do|does|can|should) (we|i|customers) => yes_or_no",
    "^ what (do|does) (we|i|shop|store) sell $ => listing",
    # Exclusions.
    "[but|and] (excluding|exclude|excl|except|without|minus|besides|ignoring|ignore|bar|not|no"
    "|less|skip|skipping|drop|omit|remove|outside|apart from|other than|aside from|not counting"
    "|not including|not include|not count|leave out|leaving out|take out|taking out|take away"
    "|strip out|non|everything but|all but|anything but) [for|of|from|in|on|at|any|all] {exclude}",
    "(leave|leaving|take|taking|with) {exclude} [taken|left] out [of it]",
    "{exclude} (excluded|aside|removed)",
    f"(at|in|for|from|of) {{location}} ({_PLACE}|shop|store)",
    "[have|take] look at",
    f"(at|in|for|from|of) {_PLACE} {{location}}",
    "at {location}",
    f"{{include}} {_CATEGORY}",
    # Measures.
    "(average|avg|mean|typical) (order|basket|sale|spend|transaction|ticket) [value|size|spend]"
    " => measure=average_order",
    "(basket|order|transaction) (size|value)|aov|spend per (customer|order|visit)"
    " => measure=average_order",
    "per (customer|order|transaction|visit|basket|sale) => per_order",
    "(customers?|people|shoppers?) (spend|spending) [on average] => measure=average_order",
    "[gross] [profit] margins? [percent|percentage] => measure=margin",
    "most profitable => measure=gross_profit order=highest",
    "least profitable => measure=gross_profit order=lowest",
    "[gross] (profits?|profitable|profitability) => measure=gross_profit",
    "(lose|lost) (on|to|in) refunds|refunds?|refunded|returns|(give|gave|given|paid) back"
    " => measure=refunds",
    "discounts?|discounted => measure=discounts",
    "tax|vat => measure=tax",
    "most expensive|dearest|priciest => measure=price order=highest",
    "least expensive|cheapest => measure=price order=lowest",
    "cost prices?|unit cost|(cost|costs) (us|me)|(we|i) pay [for]|buying price => measure=cost",
    "[selling] prices?|priced|costs?|charge|charging|(sell|sells|selling|go|going) for $"
    " => measure=price",
    f"(how many|number of|count of) ({_ORDERS}|sales) => measure=orders",
    "footfall|order count|customer numbers => measure=orders",
    f"what [do|did|are|have] {_PEOPLE} [been] {_BOUGHT} most of"
    " => measure=units order=highest sellers",
    f"what [do|did|are|have] {_PEOPLE} [been] {_BOUGHT} => sellers sold",
    f"{_PEOPLE} [been] {_BOUGHT}|(get|gets|are|is|was|were) bought => sold",
    f"(customers|people|shoppers) (come in|came in|come|shop)|{_ORDERS} => measure=orders",
    "(by|in) [number of|how many] (units?|quantity|volume|qty|number|count|items) [sold]"
    " => measure=units",
    f"{_SELL} most of|most (units|items|copies)|fastest|quickest"
    " => measure=units order=highest sold",
    f"{_SELL} (least|fewest) of|(least|fewest) (units|items) => measure=units order=lowest sold",
    f"{_SELL} most => order=highest sold most_sold",
    f"{_SELL} least => order=lowest sold most_sold",
    "more than any other => measure=units order=highest",
    "units?|quantity|quantities|volume|qty => measure=units",
    "revenue|takings|turnover => measure=revenue sold",
    "income|earnings|money|cash|dosh|grossing|by value|in pounds => money sold",
    "how many|number of => count",
    "how much of => share",
    "how much => much",
    "percent|percentage|share|proportion|fraction|portion => share",
    "(than|over|under|above|below) {threshold:9}",
    "(than|over|under|above|below) (average|usual|normal) => threshold",
    "(second|third|next) (best|worst|highest|lowest|busiest|most) => threshold",
    # Rankings.
    "(top|best|first) {limit:9} => order=highest",
    "(bottom|worst|slowest|lowest|weakest) {limit:9} => order=lowest",
    "(busiest|biggest|highest) {limit:9} => order=highest",
    "{limit:9} (best|top|biggest|highest|most|strongest|busiest) => order=highest",
    "{limit:9} (worst|slowest|lowest|least|weakest|quietest) => order=lowest",
    "{limit:9} bestsellers => order=highest sellers",
    "bestsellers?|bestselling|earners?|winners|flying [out door|off shelves]"
    " => order=highest sellers",
    "what (sold|sells|is selling) [well] => sellers sold",
    "sellers?|movers|performers? => sellers",
    "busiest|peak|most busy|busy => order=highest busy",
    "quietest|least busy|quiet|deadest => order=lowest busy",
    f"not ({_SELL}|doing) well|least popular|underperforming|(barely|hardly) {_SELL}"
    " => order=lowest sold",
    f"({_SELL}|doing|going) well|[most] popular => order=highest sold",
    "best|top|highest|biggest|largest|strongest|most|fattest|leading|rank|ranked|ranking"
    " => order=highest",
    "worst|lowest|least|fewest|slowest|slow|bottom|weakest|poorest|smallest|thinnest|badly"
    " => order=lowest",
    # Groups.
    "(average|avg|typical|typically|normal|usual|usually|normally|mean) => average",
    f"{_EACH} {_CATEGORY} => group=category split",
    f"{_EACH} {_SUPPLIER} => group=supplier split",
    f"{_EACH} ({_PLACE}|stores?|shops?) => group=location split",
    f"{_EACH} [{{include}}] {_THINGS} => group=product split",
    f"{_EACH} weekday => group=weekday split",
    f"hour by hour|hourly|{_EACH} (hour [of day]|time of day|time) => group=hour split",
    f"day (by|to|on) day|daily|{_EACH} day => group=day split",
    f"week (by|to|on|over) week|weekly|{_EACH} week => group=week split",
    f"month (by|to|on|over) month|monthly|{_EACH} month => group=month split",
    f"{_CATEGORY} => group=category",
    f"{_SUPPLIER} => group=supplier",
    f"{_PLACE} => group=location",
    "over time|trends?|trending|trended|pattern|growth|history|heading|(up|down) or (up|down) $"
    " => trend",
    "in [single|1] day => group=day past",
    "(hours?|times?|part) of day|hours?|times? => group=hour",
    "weekday => group=weekday",
    "days?|dates? => group=day",
    "weeks? => group=week",
    "months? => group=month",
    "when => when",
    # How to show it.
    f"({_CHART}|plot) [out]|plotted|visualise|visualize|draw|visually => chart=any",
    "table|break down|breakdown|break|split|broken down",
    "compare|compared|comparing|compares|comparison|v|vs|versus|against|than|difference => compare",
    "(better|worse|busier|quieter|more|less) or (better|worse|busier|quieter|more|less)"
    " => direction",
    "better|more|higher|busier|outsell|outsold|outsells|beat => direction",
    "less|fewer|lower|quieter|worse => direction falling",
    f"dropped off|on up|picking up|slowing down|change|changed|{_RISE}|{_FALL} => movement",
    "(bring|brings|brought|came|come|rake|raked|pull|pulled|take|took) in|(ring|rang|rung)"
    " up|brings?|brought|generates?|generated => sold money",
    "take|takes|took|taken|taking|make|made|makes|making|earn|earned|earns|gross|grossed"
    " => sold money",
    "(pull|bring|sum|add) up|summary|summarise|summarize|overview|report|figures?|numbers|totals?",
    "up|down => movement",
    f"{_SELL}|sales?|trade|business|performance|perform|performed|performing => sold",
    "how (did|would|are|is|was|were|have|has) [we|i|shop|store|things|it] [been] => how",
    f"{{limit:9}} {_THINGS} => things",
    f"(which|what|list|all) {_THINGS} => things listing",
    "list [all|out] => listing",
    f"(which|what|that|this) 1|{_THINGS}|anything => things",
    "was|were|did|had => past",
    "which|what|any => which",
    "that|those|them|it|they|these|this|same|its|their|instead => pronoun",
    "too|also|as well => also",
    "check|find => check",
    "<period> (and|or) [in|on|for] <period> => compare",
    "{include}",
    "{limit:9}",
)

FILLERS = word_set("""
    i me we us you he she there here is are am be been being do does done doing have has got get can
    could would will should please of in on for from to at with by as and or so then now just only
    about how over during between through across within all overall whole total show tell give
    single net everything gets getting come comes came both like some much kind sort seen tend
    altogether see let know want need needs wanna go goes going went gone look looks looking shop
    store till quick quickly exactly actually really roughly currently current lately recently again
    ok okay oh hey thanks meant mean but thing way wise terms based having still
    """)

# Words that people sell, so that the provider does not take the like of them for typos.
SAMPLES = [
    "apples",
    "bananas",
    "batteries",
    "beer",
    "biscuits",
    "bread",
    "butter",
    "cake",
    "candle",
    "cereal",
    "cheese",
    "coffee",
    "crackers",
    "crisps",
    "dairy",
    "doughnuts",
    "drinks",
    "eggs",
    "flour",
    "groceries",
    "ham",
    "honey",
    "household",
    "jam",
    "juice",
    "ketchup",
    "kombucha",
    "lemonade",
    "lighters",
    "newspapers",
    "notebook",
    "pasta",
    "pens",
    "rice",
    "sandwiches",
    "scales",
    "screws",
    "shampoo",
    "snacks",
    "soap",
    "socks",
    "soda",
    "stamps",
    "sugar",
    "tea",
    "tissues",
    "vapes",
    "wine",
    "yoghurt",
    "bakery",
]
