"""The `search` of a study file: which settings to try, and how to choose among them."""

from math import prod
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    PositiveInt,
    ValidationError,
    field_validator,
    model_validator,
)

from coreflab.errors import CoreflabError, suggestion


class Range(BaseModel):
    """Numbers from `low` to `high`. They are whole if both bounds are written as whole numbers."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    low: int | float
    high: int | float
    log: bool = False

    @model_validator(mode="after")
    def _is_a_range(self) -> Self:
        if self.low >= self.high or (self.log and self.low <= 0):
            raise ValueError("low must be below high, and above 0 with `log`")
        return self


class SearchSpace(BaseModel):
    """`metric` defaults to the protocol's main validation score. Of several, the mean counts."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    space: Annotated[dict[str, Range | list[Any]], Field(min_length=1)]
    sampler: Literal["grid", "tpe"] = "grid"
    trials: PositiveInt | None = None
    batch: PositiveInt = 2
    """How many trials TPE proposes at once. More keep a cluster busy, and learn less."""
    metric: list[str] = Field([])

    @field_validator("metric", mode="before")
    @classmethod
    def _validation_scores_only(cls, value: Any) -> Any:
        names = value if isinstance(value, list) else [value]
        if not all(str(name).startswith("validation_") for name in names):
            raise ValueError("a search may look only at metrics that begin with `validation_`")
        return names

    @field_validator("space", mode="before")
    @classmethod
    def _lists_or_ranges(cls, space: Any) -> Any:
        if not isinstance(space, dict):
            return space
        for name, values in space.items():
            if isinstance(values, dict):
                try:
                    Range.model_validate(values)
                except ValidationError as error:
                    raise ValueError(f"{name}: {_explain(error, Range)}") from None
            elif not (isinstance(values, list | Range) and values):
                raise ValueError(f"{name} needs a list of values, or {{low: ..., high: ...}}")
        return space

    @model_validator(mode="after")
    def _fits_its_sampler(self) -> Self:
        if self.sampler == "tpe" and self.trials is None:
            raise ValueError("TPE needs a number of `trials`")
        if self.sampler == "grid" and any(isinstance(v, Range) for v in self.space.values()):
            raise ValueError("a grid takes lists of values. For a range, set `sampler: tpe`")
        return self

    @classmethod
    def checked(cls, value: Any, place: str) -> Self:
        try:
            return cls.model_validate(value)
        except ValidationError as error:
            raise CoreflabError(f"{place}: `search`: {_explain(error, cls)}.") from None

    @property
    def budget(self) -> int:
        """The number of trials. A grid has one for each point, unless `trials` is fewer."""
        if self.sampler == "tpe":
            return self.trials or 0
        points = prod(len(values) for values in self.space.values() if isinstance(values, list))
        return min(points, self.trials or points)

    def extremes(self) -> list[tuple[str, Any]]:
        """Each listed value and each bound, to check them before anything runs."""
        return [
            (name, value)
            for name, values in self.space.items()
            for value in ([values.low, values.high] if isinstance(values, Range) else values)
        ]


def _explain(error: ValidationError, model: type[BaseModel]) -> str:
    problems = error.errors()
    for problem in problems:
        if problem["type"] == "extra_forbidden":
            name = problem["loc"][0]
            return f"there is no {name!r}. {suggestion(name, model.model_fields)}".rstrip(".")
    place = "".join(f"{name}: " for name in problems[0]["loc"][:1])
    return place + problems[0]["msg"].removeprefix("Value error, ")
