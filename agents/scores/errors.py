class PlaybookError(Exception):
    """The base of all that the core refuses. It is no `ValueError`, which pydantic would wrap."""


class ShapeError(PlaybookError):
    """A value is missing, unknown, or outside its limits."""


class IllegalBeatError(PlaybookError):
    """A beat has an instrument that its level does not allow."""


class MissingContextError(PlaybookError):
    """A pattern needs context that it was not given."""


class WrongResolutionError(PlaybookError):
    """A resolution does not answer the pause at which the engine stands."""
