"""The store's playbooks. Each directive is one that the offline provider can follow too."""

from agents.playbooks import Pattern, PatternBeat

WEEKLY_REORDER = Pattern(
    name="weekly reorder",
    domain="store",
    description="Check the stock against how fast it sells, and make a purchase order for "
    "each supplier.",
    beats=(
        PatternBeat(
            step="Find what is low", level=2, instrument="analyze", directive="What is running low?"
        ),
        PatternBeat(
            step="See what runs out first",
            level=3,
            instrument="analyze",
            directive="What will run out first?",
        ),
        PatternBeat(
            step="Spot what not to order",
            level=4,
            instrument="question",
            directive="Is there any dead stock?",
        ),
        PatternBeat(
            step="Work out the quantities",
            level=5,
            instrument="decide",
            directive="How much should I order from each supplier?",
        ),
        PatternBeat(
            step="Make the purchase orders",
            level=5,
            instrument="order",
            directive="Make the purchase orders.",
        ),
    ),
)

SALES_CHANGE = Pattern(
    name="why did sales change?",
    domain="store",
    description="Set a period, such as last week, against the one before, and find what made "
    "sales rise or fall.",
    required_context=("period",),
    beats=(
        PatternBeat(
            step="Measure the change",
            level=2,
            instrument="analyze",
            directive="Compare sales for {period} with the previous period.",
        ),
        PatternBeat(
            step="See when it happened",
            level=3,
            instrument="analyze",
            directive="Chart sales for {period}.",
        ),
        PatternBeat(
            step="Find what drove it",
            level=5,
            instrument="integrate",
            directive="Explain the change in sales for {period}.",
        ),
    ),
)
