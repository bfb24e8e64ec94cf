"""What is on the shelves: counts, movements and what to reorder."""
