"""What must hold after a fault run. Each check yields its counts, and what is `Wrong`."""

from collections import Counter
from decimal import Decimal

from agents.models import ACTIVE, ModelCall, Run
from agents.runs.summary import summarise_run
from store_copilot.models import Product, StockMovement
from tenants.audit import verify_chain
from tenants.models import AuditEntry
from tenants.scope import scoped
from tests.faults.script import WEB_KILLED, WORKER_KILLED
from tests.faults.shops import OPENING_STOCK
from tests.faults.turns import answer_to

# What these faults may make of a turn. A `server_error` is not among them.
CAUSES = ("provider_error", "deadline", "worker_lost", "budget_exceeded")
SEEN = ("id", "status", "text", "error", "tool_calls")


class Wrong(str):
    pass


def runs_of(shop):
    with scoped(shop.scope):
        return list(Run.objects.select_related("conversation"))


def open_calls(shop):
    with scoped(shop.scope):
        settled = ModelCall.objects.filter(reserved_usd=None).exclude(outcome="started")
        return ModelCall.objects.exclude(pk__in=settled).count()


def check_messages(shops, turns):
    """What each sender saw is what the database holds, and it holds nothing else."""
    stored = {}
    for run in (summarise_run(run) for shop in shops for run in runs_of(shop)):
        stored.setdefault(run["message"], []).append(run)
    for turn in turns:
        if fault := _fault_of(turn, stored.pop(turn.message, [])):
            yield Wrong(f"{fault}: {turn}")
    if stored:
        yield Wrong(f"Nobody sent {list(stored)}.")
    accepted, again = sum(bool(x.run) for x in turns), sum(bool(x.breaks) for x in turns)
    yield f"messages: {len(turns)} sent, {accepted} accepted, {again} sent again after a break"
    yield from (f"  {n} {name}" for name, n in Counter(x.outcome for x in turns).most_common())


def _fault_of(turn, runs):
    if turn.error and turn.error["code"] not in CAUSES:
        return "No fault explains its error"
    if len(runs) != bool(turn.run) or turn.run_ids != {run["id"] for run in runs}:
        return f"It has {len(runs)} runs"
    if not runs:
        return None
    [run] = runs
    if any(run[name] != turn.run[name] for name in SEEN):
        return f"Its sender did not see {run}"
    if run["status"] in ACTIVE or (run["status"] != "completed" and not turn.error):
        return "It neither completed nor failed visibly"
    if run["status"] == "completed":
        if run["text"] != answer_to(turn.number) or turn.streamed not in (None, run["text"]):
            return "Its answer is not the model's"
        if bool(turn.sku) != turn.decided or len(run["tool_calls"]) != bool(turn.sku):
            return "It did not ask once for its change"
    return None


def check_stock(shops, turns):
    """Only a run that failed, and shows that its tool did not run, may drop an approved change."""
    approved = [turn for turn in turns if turn.decided and turn.approves]
    made = [x for x in approved if x.run["status"] == "completed" or "stock_change" in str(x.run)]
    for shop in shops:
        wanted = Counter((turn.sku, turn.change) for turn in made if turn.shop == shop.name)
        with scoped(shop.scope):
            stock = dict(Product.objects.values_list("sku", "stock"))
            moves = StockMovement.objects.filter(reason=StockMovement.Reason.ADJUSTMENT)
            found = Counter(moves.values_list("product__sku", "change"))
            audited = AuditEntry.objects.filter(action="stock.updated").count()
        if found != wanted:
            yield Wrong(f"{shop.name} lacks {wanted - found}, and has {found - wanted} too many.")
        if audited != wanted.total():
            yield Wrong(f"{shop.name} audited {audited} of {wanted.total()} changes.")
        for sku, level in stock.items():
            if level != (due := OPENING_STOCK + sum(n for name, n in wanted if name == sku)):
                yield Wrong(f"{shop.name} has {level} of {sku}, not {due}.")
    denied = sum(turn.decided and not turn.approves for turn in turns)
    yield f"stock changes: {len(approved)} approved, {len(made)} made, {denied} denied"
    if not made:
        yield Wrong("No stock change was made.")


def check_spend(shops, turns, bills):
    """Under a budget, the ledger must also cover the bill that the model kept for itself."""
    for shop in shops:
        with scoped(shop.scope):
            costs = list(ModelCall.objects.values_list("cost_usd", flat=True))
        spent, held = sum(costs, Decimal(0)), open_calls(shop)
        billed = sum(bills[turn.number] for turn in turns if turn.shop == shop.name)
        limit = f"${shop.budget:.2f}" if shop.budget else "none"
        yield (
            f"spend of {shop.name}: ${spent:.4f} in {len(costs)} calls, budget {limit}, "
            f"the model's own bill ${billed:.4f}, {held} still held"
        )
        if held:
            yield Wrong(f"{shop.name} has {held} calls that were never settled.")
        if shop.budget and not billed <= spent <= shop.budget:
            yield Wrong(f"The spend of {shop.name} is not between its bill and its budget.")


def check_audit(shops):
    for shop in shops:
        verdict = verify_chain(shop.scope)
        if verdict.fault:
            yield Wrong(f"The audit chain of {shop.name}: {verdict.fault}")
        else:
            yield f"audit chain of {shop.name}: {verdict.head.sequence} entries verify"


def check_conversations(shops, last_turns):
    known = {str(run.conversation_id) for shop in shops for run in runs_of(shop)}
    alive = {turn.run["conversation_id"] for turn in last_turns if turn.outcome == "completed"}
    yield f"conversations: {len(known)}, of which {len(alive)} completed one more turn"
    yield from (Wrong(f"Conversation {each} is stuck.") for each in known - alive)


def check_blows(shops, turns, blows):
    """A kill must have left its mark: a run that was recovered, or a client that was cut off."""
    recovered = {str(run.pk) for shop in shops for run in runs_of(shop) if run.recoveries}
    marked = {
        WORKER_KILLED: {turn.number for turn in turns if turn.run_ids & recovered},
        WEB_KILLED: {turn.number for turn in turns if turn.breaks},
    }
    yield f"faults: {len(blows)}, after which {len(recovered)} runs were recovered"
    for kind in sorted({blow.kind for blow in blows}):
        own = [blow.turns for blow in blows if blow.kind == kind]
        hit = set().union(*own)
        hit &= marked.get(kind, hit)
        yield f"  {kind}: {len(own)} times, {len(hit)} turns hit in flight"
        if not hit:
            yield Wrong(f"No turn was hit by: {kind}.")
