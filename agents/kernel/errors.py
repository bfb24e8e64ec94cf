"""The errors of a turn or a tool. Each message is safe to show to a person."""


class TurnError(Exception):
    """A turn could not finish. `code` is stable, for programs."""

    code = "turn_failed"


class ProviderError(TurnError):
    code = "provider_error"

    def __init__(
        self, message: str, *, retryable: bool = False, retry_after: float | None = None
    ) -> None:
        super().__init__(message)
        self.retryable = retryable
        self.retry_after = retry_after


class RoundLimitError(TurnError):
    code = "round_limit"


class DeadlineError(TurnError):
    code = "deadline"


class ContextExceededError(TurnError):
    code = "context_exceeded"


class ForcingError(TurnError):
    """A tool had to be called first, and was not."""

    code = "cannot_force"


class OutputError(TurnError):
    """The reply does not have the shape that was asked for."""

    code = "invalid_output"


class ToolError(Exception):
    """Raised by a tool to tell the model what to change. People see `display`, as Markdown."""

    def __init__(self, message: str, *, display: str | None = None) -> None:
        super().__init__(message)
        self.display = display


class RunLost(Exception):
    """The run was cancelled, deleted or given to another worker."""
