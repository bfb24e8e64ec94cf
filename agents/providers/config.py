"""Parses the operator's models for each role and for fallback. It loads no SDK."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from agents.providers.endpoints import Endpoint
from agents.providers.factory import OFFLINE, default_model, full_name
from agents.providers.routing import ROLES
from agents.providers.sampling import RULES, SamplingParams, validate_setting


@dataclass(frozen=True)
class Choice:
    """A model, as `SYMFONIC_MODEL` would name it, and its settings. What is unset is inherited."""

    model: str = ""
    tuning: SamplingParams = field(default_factory=SamplingParams)
    endpoint: Endpoint | None = None  # A tenant's own.

    def over(self, inherited: "Choice") -> "Choice":
        return Choice(self.model or inherited.model, self.tuning.over(inherited.tuning))


@dataclass(frozen=True)
class ModelLineup:
    """The default model's settings, and the models for roles and for an outage."""

    tuning: SamplingParams = field(default_factory=SamplingParams)
    roles: Mapping[str, Choice] = field(default_factory=dict)
    fallback: Choice | None = None


def parse_lineup(environ: Mapping[str, str]) -> ModelLineup:
    """A model that could not be called is a `ValueError` now, and not in the next outage."""
    roles = {role: _parse_choice(environ, f"SYMFONIC_{role.upper()}") for role in ROLES}
    fallback = _parse_choice(environ, "SYMFONIC_FALLBACK")
    if not fallback.model and (settings := fallback.tuning.given):
        raise ValueError(
            f"SYMFONIC_FALLBACK_{min(settings).upper()} needs SYMFONIC_FALLBACK_MODEL."
        )
    return ModelLineup(
        _parse_tuning(environ, "SYMFONIC"),
        {role: choice for role, choice in roles.items() if choice != Choice()},
        fallback if fallback.model else None,
    )


def _parse_choice(environ: Mapping[str, str], prefix: str) -> Choice:
    variable = f"{prefix}_MODEL"
    if model := environ.get(variable, "").strip():
        if model.lower() == OFFLINE:
            raise ValueError(f"{variable} must be a language model, not {OFFLINE}.")
        if default_model(environ) == OFFLINE:
            raise ValueError(f"{variable} needs a language model in SYMFONIC_MODEL too.")
        model = full_name(model, environ, variable)
    return Choice(model, _parse_tuning(environ, prefix))


def _parse_tuning(environ: Mapping[str, str], prefix: str) -> SamplingParams:
    variables = {name: f"{prefix}_{name.upper()}" for name in RULES}
    given = {
        name: validate_setting(name, text, known_as=variable)
        for name, variable in variables.items()
        if (text := environ.get(variable, "").strip())
    }
    return SamplingParams(**given)  # type: ignore[arg-type]
