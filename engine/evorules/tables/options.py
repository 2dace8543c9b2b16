"""What a user may say about how a file is to be read, and how much a file may hold."""

import json
import re
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, field_validator, model_validator
from pydantic.json_schema import SkipJsonSchema

GivenType = Literal["number", "category", "identifier", "text", "date", "date_dmy", "date_mdy", "date_ymd"]
_Marker = Annotated[str, StringConstraints(strip_whitespace=True, max_length=100)]

_DELIMITERS = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "bar": "|", "pipe": "|", "space": " "}
GAP = "spaces"
"""The delimiter of aligned columns: two spaces or more."""


class ReadOptions(BaseModel):
    """Each field overrides one guess. All of them may be given as text, as a form sends them."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    types: dict[str, GivenType] = Field({}, description='Types by column name, such as {"zip": "category"}.')
    encoding: str | None = Field(None, max_length=40, description="The text's encoding, such as cp1250.")
    delimiter: str | None = Field(None, description="The character between cells, `tab`, or `spaces` for 2 or more.")
    quote: Literal['"', "'", "none"] | None = Field(None, description="The character around cells.")
    decimal: Literal[".", ","] | None = Field(None, description="The decimal mark.")
    header_row: int | None = Field(
        None, ge=0, le=10_000, description="The row with the column names, counted from 1; 0 if there is none."
    )
    sheet: str | None = Field(None, max_length=200, description="A workbook's sheet, by name or counted from 1.")
    missing: tuple[_Marker, ...] | None = Field(
        None, max_length=100, description="What stands for a missing value, in place of the markers that are guessed."
    )
    case_sensitive: bool | None = Field(None, description="Whether `Oslo` and `OSLO` are two values.")
    missing_unsure: SkipJsonSchema[bool] = False
    """Whether `missing` was split at a comma between digits, as in `-99,9`. That is refused beside decimal commas."""

    @model_validator(mode="before")
    @classmethod
    def _note_doubt(cls, given: Any) -> Any:
        markers = given.get("missing") if isinstance(given, dict) else None
        unsure = isinstance(markers, str) and not markers.startswith("[") and re.search("[0-9],[0-9]", markers)
        return {**given, "missing_unsure": True} if unsure else given

    @field_validator("types", mode="before")
    @classmethod
    def _types_from_text(cls, given: Any) -> Any:
        if not isinstance(given, str):
            return {} if given is None else given
        try:
            return json.loads(given or "{}")
        except (ValueError, RecursionError):
            raise ValueError('must be a JSON object, such as {"zip": "category"}') from None

    @field_validator("missing", mode="before")
    @classmethod
    def _markers_from_text(cls, given: Any) -> Any:
        if isinstance(given, list) and len(given) == 1 and str(given[0]).startswith("["):
            given = given[0]  # a form's field that may be repeated
        if not isinstance(given, str):
            return given
        try:
            return json.loads(given) if given.startswith("[") else given.split(",")
        except (ValueError, RecursionError):
            raise ValueError('must be a JSON list, such as ["NA", "-999"], or markers with commas between') from None

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        try:
            "a".encode(name or "utf-8")
        except (LookupError, ValueError):
            raise ValueError(f"{name!r} is not a known encoding; some are utf-8, cp1250 and shift_jis") from None
        return name or None

    @field_validator("delimiter")
    @classmethod
    def _one_character(cls, given: str | None) -> str | None:
        if not given:
            return None
        delimiter = _DELIMITERS.get(given.lower(), given)
        if delimiter == GAP:
            return GAP
        if len(delimiter) != 1 or not delimiter.isascii() or delimiter.isalnum() or delimiter in '"\r\n\0':
            raise ValueError("must be one ASCII character that is no letter, digit, quote or line end, or `tab`")
        return delimiter


class ReadLimits(BaseModel):
    """Past one of these, a file is refused with a LimitError."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    max_unpacked_bytes: int = Field(2 * 1024**3, gt=0)
    max_columns: int = Field(2000, gt=0)
