"""The playbook that every domain has, unless it names its own."""

from agents.scores.patterns import Pattern, PatternBeat

INVESTIGATE = Pattern(
    name="investigate",
    description="Look into an open question, and say what the evidence supports.",
    beats=(
        PatternBeat(
            step="Frame the question",
            level=6,
            instrument="question",
            directive="Put this as one question that evidence could settle, and list the likely "
            "answers: {problem}",
        ),
        PatternBeat(
            step="Gather the evidence",
            level=2,
            instrument="analyze",
            directive="Use your tools and what you remember to find the facts for and against "
            "each likely answer. Say where each came from.",
        ),
        PatternBeat(
            step="Look for what is missing",
            level=4,
            instrument="question",
            directive="Take the strongest answer. What would show it to be wrong? Check that, "
            "and say what could not be checked.",
        ),
        PatternBeat(
            step="Conclude",
            level=5,
            instrument="integrate",
            directive="Give the answer that the evidence supports, how sure it is, and one next "
            "step.",
        ),
    ),
)
