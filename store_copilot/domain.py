"""The `store` domain: a copilot for the people who run a shop."""

from datetime import timedelta
from pathlib import Path

from agents.capabilities.asking import AskUser
from agents.capabilities.documents import Documents
from agents.capabilities.governance import Guardrail
from agents.domains import PROFILE_SCHEMA, Domain, Page, Suite
from agents.kernel.phases import Capability
from agents.playbooks.chatting import StartingPlaybooks
from agents.prompts.proposing import ProposingBlocks
from agents.scores.investigate import INVESTIGATE
from memory.documents.library import has_documents
from store_copilot.analytics.sales import data_period
from store_copilot.analytics.stock import products_of, stock_report
from store_copilot.demo.shop import seed_demo_shop
from store_copilot.measures import KEYS
from store_copilot.playbooks import SALES_CHANGE, WEEKLY_REORDER
from store_copilot.tools.registry import NARROW_TOOLS, TOOLS
from tenants.models import Tenant
from tenants.scope import Scope, scoped


def _persona(tenant: Tenant) -> str:
    return (
        f"You are the copilot of the shop {tenant.name!r}, whose money is {tenant.currency}. Your "
        "tools hold its sales, stock, prices and orders. Call one first, and answer briefly from "
        "its result, in the person's language. A tool that changes things asks for approval by "
        "itself. Give only the arguments that are needed:\n"
        'Takings from tea today: total_sales with {"period": "today", "include": ["tea"]}\n'
        'Fewest sold last month: query_sales with {"period": "last month", "measure": "units", '
        '"order": "lowest"}\n'
        'Add 6 teas: update_stock with {"product": "tea", "change": 6}'
    )


def _suggestions(scope: Scope) -> list[str]:
    """Only questions that this shop's data can answer."""
    period, stock = data_period(scope), stock_report(scope)
    asked = []
    if period:
        today = scope.tenant.today()
        if period.start <= today - timedelta(days=14) and period.end >= today - timedelta(days=1):
            asked += [
                "What sold best last week?",
                "Chart sales for the last 30 days",
                "What was my revenue this month?",
            ]
        else:
            month = f"{period.end:%B %Y}"
            asked += [
                f"What sold best in {month}?",
                f"Chart sales for {month}",
                f"What was my revenue in {month}?",
            ]
    if stock.counted:
        asked.append("What is running low?")
    if stock.low and scope.role:
        asked.append(f"Add 24 to {stock.low[0].name}")
    if not period:
        with scoped(scope):
            product = products_of(scope).order_by("-pk").first()
        if product:
            asked.append(f"How many {product.name} do we have?")
        elif scope.role:
            asked.append("Add a new product called Mango Juice at 2.20")
        asked.append("What can you do?")
    return asked


def _capabilities(scope: Scope) -> list[Capability]:
    """A shop with no documents is spared their tool's tokens."""
    with scoped(scope, savepoint=False):
        documents = [Documents(scope, fallback=False)] if has_documents(scope) else []
    return [AskUser(), ProposingBlocks(scope), StartingPlaybooks(scope), *documents]


def _next_step(scope: Scope) -> Page | None:
    return Page("Set up your shop", "shop") if scope.is_admin and not data_period(scope) else None


STORE = Domain(
    name="store",
    title="Store copilot",
    persona=_persona,
    guardrails=[
        "Take every figure from a tool's result.",
        "Give the dates of a sales figure, and say so if the data does not cover them.",
        "A stock or price of null is unknown, not zero.",
        "Change things only when asked to, and say that it is done only once a result says so.",
        "If several products match, ask which is meant.",
        "Mention it when a product that you report on is low on stock.",
        Guardrail(
            "Write no SQL, and never say that a change here reaches the shop's till or database.",
            priority=10,
        ),
        Guardrail(
            "Give no ruling on tax or law: name whom to ask.",
            priority=7,
            sensitive_tags=("tax", "taxes", "VAT", "legal", "illegal", "lawsuit"),
        ),
    ],
    tools=TOOLS,
    unlisted_tools=[each.name for each in NARROW_TOOLS],
    capabilities=_capabilities,
    playbooks=(WEEKLY_REORDER, SALES_CHANGE, INVESTIGATE),
    checking={
        "figures": "revise",
        "fabrication": "revise",
        "identifier_keys": ("sku",),
        "keys": KEYS,
    },
    onboarding={"STORE": "what kind of shop this is", "SOUL": "what the person does in the shop"},
    suggestions=_suggestions,
    suites=[Suite(Path(__file__).with_name("store.toml"), setup=seed_demo_shop)],
    pages=[
        Page("Insights", "insights"),
        Page("Products", "products"),
        Page("Orders", "reorder"),
        Page("Imports", "imports"),
        Page("Documents", "documents"),
        Page("Shop", "shop"),
    ],
    next_step=_next_step,
    labels={
        "STORE": "the shop itself, such as its hours and its rules",
        "SUPPLIER": "who supplies what, and on what terms",
        "PRODUCT": "what the shop sells, but never a stock count, price or sales figure",
    },
    shared_labels=("STORE", "SUPPLIER", "PRODUCT"),
    profile={**PROFILE_SCHEMA, "duties": ("shift", "shifts", "responsible", "looks after")},
)
