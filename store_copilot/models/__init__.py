from store_copilot.models.connections import Connection
from store_copilot.models.import_jobs import ImportFile, ImportJob, ImportMapping
from store_copilot.models.import_undo import ExportDay, FormerLabel, ProductChange
from store_copilot.models.imports import Import
from store_copilot.models.products import (
    CATEGORY_LENGTH,
    IS_LOW,
    MAX_LEAD_DAYS,
    MAX_STOCK,
    NAME_LENGTH,
    SKU_LENGTH,
    Product,
    StockMovement,
)
from store_copilot.models.purchase_orders import PurchaseLine, PurchaseOrder
from store_copilot.models.sales import LOCATION_LENGTH, ORDER_LENGTH, ProductDay, SaleLine, ShopHour

__all__ = [
    "CATEGORY_LENGTH",
    "IS_LOW",
    "LOCATION_LENGTH",
    "MAX_LEAD_DAYS",
    "MAX_STOCK",
    "NAME_LENGTH",
    "ORDER_LENGTH",
    "SKU_LENGTH",
    "Connection",
    "ExportDay",
    "FormerLabel",
    "Import",
    "ImportFile",
    "ImportJob",
    "ImportMapping",
    "Product",
    "ProductChange",
    "ProductDay",
    "PurchaseLine",
    "PurchaseOrder",
    "SaleLine",
    "ShopHour",
    "StockMovement",
]
