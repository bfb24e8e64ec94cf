"""How shopkeepers tell the copilot to change something."""

_STOCK = "(stock|inventory|count|quantity|qty|stock level|stock count|stock levels|shelf|system)"
_OF_STOCK = f"[{_STOCK} [of|for|on]] [sku|product|item]"
_MORE = "[more|extra|additional|new]"
_THEM = "(them|it|those|these|that|this|em)"
_WE = "[we|i] [have|had] [just]"
_SPOILT = (
    "(damaged|broken|expired|spoiled|spoilt|stale|mouldy|moldy|stolen|missing|smashed|wasted"
    "|out of date|off|bad|dented|crushed|faulty|binned|waste|wastage|damage|breakage)"
)
_ITEM = "(product|listing|item|line|sku|product line)"
_CATALOGUE = "(catalogue|catalog|range|shop|store|system|inventory|products|product list|till)"
_ORDERS = "(purchase order|purchase orders|supplier order|supplier orders|orders|order)"
_RECEIVE = "(receive|book in|check in|book)"
_HAS_COME = "[has] [just] (arrived|come|came|come in|came in|is here|is in)"

EXAMPLES: dict[str, tuple[str, ...]] = {
    "register_product": (
        "Add a new product called {name:Mango Juice} at {price:2.20}",
        f"(add|register|create|set up|list|enter|make|put in) [new] {_ITEM} [called|named|for] "
        "{name}",
        f"new {_ITEM} [called|named] {{name}}",
        "(add|register|create|set up) new {_} (called|named) {name}",
        "(add|put) {name} (to|in|under) {category} (category|section|aisle)",
        "[add|register|create|set up] [new] [product] sku {sku} (called|named|as|for) {name}",
        "(register|create|start selling|start stocking|start carrying) [new] {name}",
        f"(add|put|register|list|enter|set up) {{name}} (as [new] {_ITEM}|(to|in|on|into) "
        f"{_CATALOGUE})",
        "(add|set up|list) [new] {name} [priced|selling] (at|for|price) {price} [each]",
        f"(add|register|create|set up|put) [new] {_ITEM} [(to|on|in|into) {_CATALOGUE}] [{{name}}]",
        f"(add|register|list|set up) it [as new {_ITEM}|to {_CATALOGUE}]",
        "... we (are|will be) [now] (selling|stocking|carrying) {name} [now]",
        "... we (are going to|will|now) (sell|stock|carry) {name}",
        f"... [we|i] (have|have got|got) new {_ITEM} [called|named] {{name}}",
        "... (called|named|name|name is|call it) {name}",
        "... [it|that|which] [is|will] [price|sell|cost|priced|selling|sells|sell it|costing"
        "|costs|to sell|retail|price it] "
        "[at|for|of|is] {price} [each|apiece]",
        "... (sku|code|product code) [is|of] {sku}",
        "... [we have|start with|starting with|got] {stock} (in stock|on hand|units [in stock]"
        "|to start [with]|on shelf|stock)",
        "... [opening|starting|initial] (stock|quantity|qty|inventory) [of|is|at] {stock}",
        "... (we have|start with|starting with|with) {stock} [of them]",
        "... [in|under] category [is|of] {category}",
        "... [put it|it goes|goes] (in|under|to) {category} [category|section|aisle]",
        "... {category} category",
        "... reorder [level|point] [at|of|is|below|when down to] {reorder_level}",
        f"... as [new] {_ITEM}",
        f"... to {_CATALOGUE}",
    ),
    "create_purchase_orders": (
        "Make the purchase orders",
        f"(make|create|raise|draft|prepare|build|draw up|place) [me|us] {_ORDERS} "
        "[(for|to|from|with) ({supplier}|(each|every|all) (supplier|suppliers))"
        "|from [that|this|reorder|order] list] [to last {to_last} days]",
        "order (everything|all|what is) (on|from) [reorder|order] list",
    ),
    "receive_purchase_order": (
        "Receive the purchase order",
        f"{_RECEIVE} [purchase|whole] (order|po) [number] [{{number}}] [in]",
        f"{_RECEIVE} {{supplier}} (order|delivery) [in]",
        f"{_RECEIVE} [purchase] (order|delivery) from {{supplier}} [in]",
        "mark (order {number}|{supplier} order) [as] (received|delivered)",
        f"{_RECEIVE} it [in]",
        f"... (order {{number}}|{{supplier}} order|order from {{supplier}}) {_HAS_COME}",
    ),
    "cancel_purchase_order": (
        "Cancel the purchase order",
        "(cancel|delete) [rest of] [purchase] (order|po) [number] [{number}]",
        "cancel [rest of] {supplier} order",
        "cancel [rest of] [purchase] order (from|with|to) {supplier}",
    ),
    "update_stock": (
        "Add {change:24} to {product:bananas} => change=+",
        f"(add|put|book in|check in|receive|restock|stock|log in|plus|chuck|stick) [in|on] "
        f"[another] {{change}} {_MORE} [to|onto|on|of|for] {_OF_STOCK} {{product}} "
        f"[{_STOCK}|in|on|[back] (to|in|into|on|onto) {_STOCK}] => change=+",
        f"(increase|raise|bump|bump up|top up|up|restock|boost|replenish|put up|top|put) "
        f"{_OF_STOCK} "
        f"{{product}} [{_STOCK}] [up] (by|with) [another] {{change}} [more] => change=+",
        "(record|log|book in|enter|add|receive) delivery [of] {change} {product} "
        "=> change=+ reason=delivery",
        "(record|log|enter|book) (waste|wastage) [of] {change} {product} => change=- reason=waste",
        f"{{product}} [{_STOCK}] (add|plus|up by) {{change}} [more] => change=+",
        f"(remove|subtract|deduct|take|take off|take away|take out|knock|knock off|write off|minus"
        f"|bin|scrap|discard) [another] {{change:3}} [{_SPOILT}|sold] [from|off|of|off of|out of] "
        f"{_OF_STOCK} {{product:apples}} [{_STOCK}|off|out|away|(from|off|out of) {_STOCK}] "
        "=> change=-",
        f"(reduce|decrease|lower|drop|cut|knock|take|bring) [down] {_OF_STOCK} {{product}} "
        f"[{_STOCK}] [down] by {{change}} => change=-",
        f"(mark|log|record) {{change}} {{product}} [as] {_SPOILT} => change=- reason=waste",
        "(mark|log|record) {change} {product} [as] sold => change=-",
        f"{{product}} [{_STOCK}] (minus|remove|down by) {{change}} => change=-",
        f"[adjust|change|update] {_OF_STOCK} {{product}} [{_STOCK}] [by] {{change}} => change=±",
        f"[adjust] {{change}} [to|on|from|for] {{product}} [{_STOCK}] => change=±",
        f"(set|change|update|correct|adjust|reset|fix|put|make|bring|increase|reduce|lower|raise"
        f"|top up|restock|bump|drop) {_OF_STOCK} {{product:flour}} [{_STOCK}] [up|down|back] "
        "(to|at|as) {set_to:40} [in stock|on hand]",
        f"(set|change|update|correct|adjust) {_STOCK} to {{set_to}} (for|on) {{product}}",
        f"(make|set) {_OF_STOCK} {{product}} [{_STOCK}] {{set_to}}",
        f"{_OF_STOCK} {{product}} [{_STOCK}] should (be|say|read|show) {{set_to}}",
        "(mark|set) {product} [as|to] (out of stock|sold out) => set_to=0",
        f"zero [out] {_OF_STOCK} {{product}} [{_STOCK}] => set_to=0",
        f"(add|book|put|check) {_THEM} [in|on|(to|in|into|on) {_STOCK}] => change=+",
        f"(add|put) [{{change}} [more]] (to|in|into|on) ({_STOCK}|{_THEM}) => change=+",
        "add {change} [more] => change=+",
        f"(remove|take off|subtract|take) {{change}} [(from|off) ({_STOCK}|{_THEM})] => change=-",
        f"(remove|deduct|subtract|write off) [{_THEM}] [from {_STOCK}] => change=-",
        f"(take|knock|write) {_THEM} (off|out) [[of] {_STOCK}] => change=-",
        f"(update|fix|correct|adjust|set|record|log|change) [{_THEM}|{_STOCK}] [accordingly]",
        f"(set|change|correct|update|make) ({_THEM}|{_STOCK}) [to] ({{set_to}}|that|match)",
        "... (stocktake|count|recount) (says|shows|found) {set_to} {product}",
        "(restock|top up|add) [some|more|some more] {product} => change=+",
        f"(update|change|correct|adjust) ({_STOCK} (of|for|on) {{product}}|{{product}} {_STOCK})",
        f"... {_WE} (received|got in|got|took delivery of|had delivery of|got delivery of"
        f"|delivery of|baked|bought) [another] {{change}} {_MORE} {{product}} [in|delivered] "
        "=> change=+ reason=delivery",
        f"... [another] {{change}} {_MORE} {{product}} [have|has] [just] (arrived|came in|come in"
        "|delivered|turned up|were delivered) => change=+ reason=delivery",
        f"... {_WE} (binned|threw out|threw away|dropped|broke|lost|wasted|smashed|chucked"
        "|tossed) {change} {product} => change=- reason=waste",
        f"... {_WE} sold {{change}} {{product}} => change=-",
        f"... {{change}} [of] {{product}} [are|were|got|went|have gone|have|is|was] {_SPOILT} "
        "=> change=- reason=waste",
        "... {change} [of] {product} [are|were|got|have|is|was] sold => change=-",
        f"... {_WE} (counted|recounted) {{set_to}} {{product}} [left|on shelf|in stock]",
        "... (we|there) [only|actually|now] (have|are|is|have got) [only|actually] {set_to} "
        "{product} "
        "[left|on shelf|in stock]",
        f"... {_WE} (counted|recounted) {{product}} [and] [there are|we have|it is] {{set_to}}",
        f"... {_WE} (counted|recounted|checked) {{product}}",
        f"... [because|as|since] [they|it] [are|were|is|was|went|got|have|have gone] "
        f"({_SPOILT}|sold)",
        "... [new] (delivery|shipment|order) [has] [just] [came|came "
        "in|arrived|is in|is here|here|in]",
        f"... {_WE} (got|had|received) (delivery|shipment) [in]",
        "... [they|it] [just] (arrived|came in)",
        "... from [today|this morning|yesterday|{_}] (delivery|shipment|order)",
        "... [because|as] (they|it) [are|were|is|was|got|have] {_}",
        f"... {_OF_STOCK} {{product}} [{_STOCK}] (is|are) [actually|now|really] [at] {{set_to}}",
        "... [after|did|just did] (stocktake|stock take|recount|stock count|stock check) [done]",
    ),
}
