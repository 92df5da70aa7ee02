"""A project's settings: `nightclerk.toml`, and the environment."""

import os
import tomllib
from decimal import Decimal
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt, ValidationError, model_validator

from nightclerk.errors import UsageError, describe_invalid


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class ToolSettings(_Section):
    """A provider's statement quotes the result's field `reference`, and the argument `amount`."""

    disabled_fallbacks: tuple[str, ...] = ()
    reference: str | None = None
    amount: str = "amount"


class ProcessSettings(_Section):
    step_limit: PositiveInt | None = None
    concurrency: PositiveInt | None = None
    context: dict[str, Any] = Field(default_factory=dict)
    on_flag: str | None = None


class Schedule(_Section):
    process: str | None = None
    suite: str | None = None
    cron: str
    timezone: str = "UTC"
    input: dict[str, Any] = Field(default_factory=dict)
    missed: Literal["skip", "run"] = "skip"

    @model_validator(mode="after")
    def _names_one_thing(self) -> Self:
        if (self.process is None) == (self.suite is None):
            raise ValueError("a schedule names either a process or a suite")
        return self


class Experiment(_Section):
    """`by` is the input field that decides a run's side. `first_response` is the tool that answers the customer."""

    process: str
    variant: str
    share: float = Field(ge=0, le=1)
    by: str | None = None
    first_response: str | None = None


class Price(_Section):
    """What a model costs per million tokens."""

    input: Decimal
    output: Decimal


class Settings(_Section):
    production: bool = False
    step_limit: PositiveInt = 1000
    lease_seconds: PositiveFloat = 15
    worker_concurrency: PositiveInt = 50
    retention_days: PositiveFloat = 30
    model: str | None = None
    model_timeout: PositiveFloat = 60
    embedding_model: str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    embedding_url: str | None = None
    processes: dict[str, ProcessSettings] = Field(default_factory=dict)
    tools: dict[str, ToolSettings] = Field(default_factory=dict)
    schedules: dict[str, Schedule] = Field(default_factory=dict)
    experiments: dict[str, Experiment] = Field(default_factory=dict)
    prices: dict[str, Price] = Field(default_factory=dict)


_FROM_ENVIRONMENT = ("lease_seconds", "model", "embedding_model", "embedding_url")


def load_settings(root: Path) -> Settings:
    file = root / "nightclerk.toml"
    try:
        values = tomllib.loads(file.read_text("utf-8-sig")) if file.is_file() else {}
    except (tomllib.TOMLDecodeError, UnicodeError) as error:
        raise UsageError(f"{file} is not valid TOML: {error}.") from None
    for name in _FROM_ENVIRONMENT:
        if value := os.environ.get(f"NIGHTCLERK_{name.upper()}"):
            values[name] = value
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        raise UsageError(
            f"Wrong setting in nightclerk.toml or a NIGHTCLERK_ variable: {describe_invalid(error)}."
        ) from None
