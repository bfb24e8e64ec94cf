"""Imports a shop's CSV and XLSX files: sales, and catalogues with stock.

`reader` parses a file into `records`: it opens it (`tables`, `xlsx`), picks its columns (`columns`,
`mapping`), detects its `notation`, and converts its `rows` (`sale_rows`, `item_rows`). `sales` and
`catalogue` save the records, and `undo` reverts them. `jobs` and `worker` run uploads.
"""
