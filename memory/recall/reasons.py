"""Says why a memory was recalled."""

from memory.recall.scoring import Scored

# A signal, the value from which it is worth a mention, and its words. The telling ones come first.
REASONS = (
    ("linked", 0.01, "Linked to what you asked about"),
    ("singular", 1, "Has a rare word of the question"),
    ("meaning", 0.3, "Close in meaning"),
    ("own_words", 0.01, "Has words of the question"),
    ("told_date", 1, "Tells of that time"),
    ("date", 0.36, "From that time"),
    ("answers", 0.25, "Answers a question like this one"),
    ("person", 0.5, "By or about that person"),
    ("gives_time", 1, "Says when"),
)


def reasons(scored: Scored, place: int) -> tuple[str, ...]:
    value = {name: values[place] for name, values in scored.signals.items()}
    value["meaning"] *= value["measured"]
    found = [words for name, least, words in REASONS if value[name] >= least]
    beside_meaning = value["measured"] and value["nearby_meaning"] > value["meaning"] + 0.05
    if beside_meaning or value["passage_words"] > value["own_words"] + 0.2:
        found.append("Beside a turn that matches")
    return tuple(found) or ("Among the nearest, though not close",)
