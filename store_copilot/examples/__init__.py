"""Wordings of each tool, for the offline provider. docs/offline.md describes the syntax."""

from store_copilot.examples import sales, stock, writes

EXAMPLES = sales.EXAMPLES | stock.EXAMPLES | writes.EXAMPLES
