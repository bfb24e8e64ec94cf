"""Products and their stock: edits, counts, movements and the reorder list."""
