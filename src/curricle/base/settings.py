"""Settings as people type them: forgiving about form, strict about meaning."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from curricle.base.errors import InputError, suggest
from curricle.base.files import typed_path
from curricle.base.seeding import digest

if TYPE_CHECKING:
    from pydantic._internal._model_construction import ModelMetaclass
else:
    ModelMetaclass = type(BaseModel)


class _Explained(ModelMetaclass):
    """Calling a class explains a fault as `parse` does. An own `__init__` would lose its folder."""

    def __call__(cls: Any, *unnamed: Any, **table: Any) -> Any:
        if unnamed:
            names = ", ".join(cls.model_fields)
            raise InputError(f"{cls.__name__} takes its settings by name; choose from {names}")
        return parse(cls, table, cls.__name__)


class Settings(BaseModel, metaclass=_Explained):
    """An immutable table of settings that refuses keys it does not know."""

    model_config = ConfigDict(
        frozen=True, allow_inf_nan=False, arbitrary_types_allowed=True, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, table: Any) -> Any:
        for key in table if isinstance(table, Mapping) else ():
            if key not in cls.model_fields:
                raise InputError(f"unknown key {key!r}; {suggest(str(key), cls.model_fields)}")
        return table

    def given(self) -> dict[str, Any]:
        """The settings that were stated, as opposed to left at their defaults."""
        return {name: value for name, value in self if name in self.model_fields_set}

    def content(self, **options: Any) -> dict[str, Any]:
        """The settings as JSON data, with arrays reduced to their digests."""
        return self.model_dump(mode="json", exclude_none=True, **options)


def parse[S: BaseModel](model: type[S], table: Any, where: str, folder: Path | None = None) -> S:
    """Check a table found at the dotted key `where`. Relative paths start from `folder`."""
    try:
        return model.model_validate(table, context={"folder": folder or Path()})
    except ValidationError as error:
        fault = error.errors()[0]
        key = ".".join(map(str, filter(str, (where, *fault["loc"]))))
        raise InputError(_explain(key, fault)) from None


def _explain(key: str, fault: Any) -> str:
    value = fault["input"]
    if fault["type"] == "value_error":
        return f"{key}: {fault['ctx']['error']}".removeprefix(": ")
    if fault["type"] == "missing":
        return f"{key} is missing; add it"
    if fault["type"] in ("model_type", "dict_type"):
        return f"{key} is {value!r}, but should be a table such as {{ key = value }}"
    if fault["type"] in ("tuple_type", "list_type"):
        return f"{key} is {value!r}, but should be a list in square brackets"
    if fault["type"] == "float_parsing" and "," in value:
        return f"{key} is {value!r}; use a decimal point: {value.replace(',', '.')}"
    return f"{key} is {value!r}, but {fault['msg'].removeprefix('Input ')}"


def folder_of(info: ValidationInfo) -> Path:
    """Where the relative paths and module names of the table being checked start from."""
    return (info.context or {}).get("folder", Path())


def one_of(*words: str) -> BeforeValidator:
    """Accept these words, in any case."""

    def match(typed: Any) -> str:
        if (word := str(typed).strip().casefold()) not in words:
            raise InputError(f"{typed!r} is unknown; {suggest(word, words)}")
        return word

    return BeforeValidator(match)


def _refuse_truth_values(value: Any) -> Any:
    if isinstance(value, bool):
        raise InputError(f"{str(value).lower()} is no number; give one")
    return value


def _load_array(value: Any, info: ValidationInfo) -> np.ndarray:
    if isinstance(value, str | Path):
        path = folder_of(info) / typed_path(value)
        try:
            with path.open("rb") as file:
                value = np.lib.format.read_array(file, allow_pickle=False)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot read {path} as a .npy array: {error}") from None
    array = np.array(value)
    if array.dtype.kind not in "biuf" or not np.isfinite(array).all():
        raise InputError("should be finite real numbers, or the path of a .npy file of them")
    return array.astype(np.float32)


Whole = Annotated[int, BeforeValidator(_refuse_truth_values)]
Number = Annotated[float, BeforeValidator(_refuse_truth_values)]
Natural = Annotated[Whole, Field(ge=1)]
Positive = Annotated[Number, Field(gt=0)]
NonNegative = Annotated[Number, Field(ge=0)]
Fraction = Annotated[Number, Field(gt=0, le=1)]
Array = Annotated[
    np.ndarray, BeforeValidator(_load_array), PlainSerializer(digest, when_used="json")
]
