"""Failures in OpenAI's shape."""

from typing import Any

from agents.kernel.errors import ContextExceededError, DeadlineError, OutputError, ProviderError
from agents.models import Run, Status
from tenants.budgets import CODES, OverBudget
from tenants.errors import Conflict, Forbidden, Invalid, Refusal

_TYPES = {
    401: "authentication_error",
    402: "insufficient_quota",
    403: "permission_error",
    429: "rate_limit_error",
}
_STATUSES = {
    **dict.fromkeys(CODES, OverBudget.status),
    "access_lost": Forbidden.status,
    ContextExceededError.code: 400,
    ProviderError.code: 502,
    OutputError.code: 502,
    DeadlineError.code: 504,
}


class BadParameter(Invalid):
    def __init__(self, param: str | None, message: str, *, code: str | None = None) -> None:
        super().__init__(f"{param}: {message}" if param else message, code=code)
        self.param = param


class TurnFailed(Refusal):
    """The turn is over, or past its time. The same request again would be a second turn."""

    def __init__(self, run: Run) -> None:
        if run.status == Status.FAILED:
            super().__init__(run.error_message, code=run.error_code)
            self.status = _STATUSES.get(run.error_code, 500)
        elif run.status == Status.CANCELLED:
            super().__init__("The turn was stopped before it had answered.", code="cancelled")
            self.status = Conflict.status
        else:
            super().__init__("The answer took too long.", code=DeadlineError.code)
            self.status = _STATUSES[self.code]


def error_body(
    code: str, message: str, status: int = 400, param: str | None = None
) -> dict[str, Any]:
    kind = _TYPES.get(status, "server_error" if status >= 500 else "invalid_request_error")
    return {"error": {"message": message, "type": kind, "param": param, "code": code}}
