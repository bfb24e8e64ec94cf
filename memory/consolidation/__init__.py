"""Deep Sleep: `runner.consolidate`, `undo.undo_report`, and `reports` to read what they did.

`phase` has the contract of a phase. docs/concepts.md lists the phases.
"""
