"""The base of every settings model, and its errors in plain words."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from gripstack.errors import InputError, hint

NUMBERS = (int, float, int | None, float | None)  # pydantic would take `true` for 1
NO_NUMBER = ""  # stands for None in a ROS parameter whose number is optional


class Settings(BaseModel):
    """A pydantic model that is frozen, finite, and without keys that nothing reads. Parameters are its fields.

    >>> class WaveSettings(gripstack.Settings):
    ...     times: int = 3
    >>> WaveSettings(times="5").times
    5
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        for key in data if isinstance(data, Mapping) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key {key!r}; {hint(str(key), list(cls.model_fields))}")
            if isinstance(data[key], bool) and cls.model_fields[key].annotation in NUMBERS:
                raise ValueError(f"{key} must be a number, not {str(data[key]).lower()}")
        return data


S = TypeVar("S", bound=BaseModel)


def split_list(text: str | None) -> list[str]:
    """The parts of a parameter that has commas between them."""
    return [part.strip() for part in (text or "").split(",") if part.strip()]


def validated(model: type[S], data: Any, source: str = "") -> S:
    """`data` as a `model`, or an InputError that names each wrong value."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        problems = []
        for problem in error.errors()[:5]:
            where = ".".join(str(part) for part in problem["loc"])
            text = problem["msg"].removeprefix("Value error, ")
            if problem["type"] != "value_error" and not isinstance(problem["input"], (dict, list)):
                text += f", not {problem['input']!r:.200}"
            problems.append(f"{where}: {text}" if where else text)
        raise InputError((f"{source}: " if source else "") + "; ".join(problems)) from None
