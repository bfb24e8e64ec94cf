"""Text processing that needs no database: dates, words, citations and secrets."""
