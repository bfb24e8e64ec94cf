"""A small shop, filled and asked through the product's own functions."""

import json
from decimal import Decimal

from agents.kernel.messages import ToolCall
from store_copilot.importing.jobs import import_file
from store_copilot.stock.catalogue import add_product
from store_copilot.tools.registry import TOOLS
from tenants.scope import scoped

BY_NAME = {tool.name: tool for tool in TOOLS}
HEADER = "Date,Order,SKU,Product,Quantity,Price"
MARCH = {"start": "2025-03-01", "end": "2025-03-31"}


def csv_bytes(*lines):
    return "\n".join(lines).encode()


def sell(scope, *lines, header=HEADER, **options):
    return import_file(scope, content=csv_bytes(header, *lines), **options)[0]


def bring(scope, *lines):
    """Import a file of any kind, and give its line in the history."""
    return import_file(scope, content=csv_bytes(*lines), name="file.csv")[1]


def stock(scope, name, sku=None, count=10, price="1.50", **fields):
    return add_product(scope, name=name, sku=sku, stock=count, price=Decimal(price), **fields)


def rows(scope, model, **filters):
    with scoped(scope):
        return list(model.objects.filter(**filters).order_by("pk"))


def run(scope, tool, /, **arguments):
    return BY_NAME[tool].run(ToolCall(id="1", name=tool, arguments=arguments), [scope])


def data(scope, tool, /, **arguments):
    return json.loads(run(scope, tool, **arguments).content)


def preview(scope, tool, /, **arguments):
    return BY_NAME[tool].pause_for(ToolCall(id="1", name=tool, arguments=arguments), [scope])
