"""Weighs the router's routes against what the question gives each tool to work with."""

from datetime import date

from agents.providers.offline import reads, sentences
from agents.providers.offline.questions import Question, take_apart
from agents.providers.offline.router import Route, Router
from agents.providers.offline.sentences import Tokens

CLOSE = 0.75  # The likeness of a sentence that is worded much as an example is.
_SURE = 0.72  # The least that a route's score and likeness may add up to.


def choose(tokens: Tokens, today: date | None, router: Router) -> tuple[Route | None, Question]:
    """The route to a tool, if one is likely enough, and the question as it was read."""
    heart, _ = sentences.without_courtesies(tokens)
    question = take_apart(heart, today, router, eager=False)
    route = _fittest(question, router)
    if not question.names and (route.ability is None or reads.needs_a_name(route.ability)):
        eager = take_apart(heart, today, router, eager=True)
        if (other := _fittest(eager, router)).ability is None or other.likeness >= CLOSE:
            route, question = other, eager
    return route if route.ability and route.score + route.likeness >= _SURE else None, question


def _fittest(question: Question, router: Router) -> Route:
    def merit(route: Route) -> float:
        misfits = reads.misfits(route.ability, question) if route.ability else 0
        return route.score + 0.6 * route.likeness - 0.15 * misfits

    routes = router.routes(question.rest, question.names)
    best = max(routes, key=merit)
    nearest = max(routes, key=lambda route: route.likeness)
    return nearest if best.score < 0.7 and nearest.likeness > best.likeness + 0.2 else best
