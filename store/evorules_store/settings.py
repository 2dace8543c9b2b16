"""Settings, each read from the environment variable EVORULES_<NAME>."""

from pathlib import Path
from typing import Literal

from platformdirs import user_data_path
from pydantic import Field, PositiveFloat, PositiveInt, SecretStr, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict
from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

MB = 1024 * 1024

_DRIVERS = {"sqlite": "sqlite", "postgres": "postgresql+psycopg", "postgresql": "postgresql+psycopg"}


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="EVORULES_", env_ignore_empty=True, frozen=True, hide_input_in_errors=True, allow_inf_nan=False
    )

    data_dir: Path = Field(default_factory=lambda: user_data_path("evorules"))
    database_url: SecretStr | None = None
    broker_url: SecretStr | None = None
    api_key: SecretStr | None = None
    log_level: Literal["DEBUG", "INFO", "WARNING", "ERROR"] = "INFO"
    log_format: Literal["text", "json"] | None = None
    sign_in_seconds: int = Field(12 * 3600, ge=1, le=400 * 86400)  # browsers keep no cookie for longer

    lease_seconds: float = Field(30, ge=0.5)
    worker_concurrency: PositiveInt = 1
    job_threads: PositiveInt | None = None
    warm_up: bool = True
    parsers: PositiveInt = 2
    cached_models: PositiveInt = 128
    monitor_days: int = Field(400, ge=1, le=36_500)

    max_upload_bytes: PositiveInt = 512 * MB
    max_unpacked_bytes: PositiveInt = 2048 * MB
    max_columns: PositiveInt = 2000
    max_labels: PositiveInt = 100
    max_predict_records: PositiveInt = 10_000
    max_request_bytes: PositiveInt = 32 * MB
    max_json_values: PositiveInt = 200_000
    max_logged_record_bytes: PositiveInt = MB
    max_rules: PositiveInt = 1000
    max_queued_jobs: PositiveInt = 1000
    max_job_seconds: PositiveFloat = 3600
    max_parse_seconds: PositiveFloat = 300

    @property
    def database(self) -> URL:
        """The set database, or else the SQLite file in the data folder."""
        if self.database_url is None:
            return URL.create("sqlite", database=str(self.data_dir / "evorules.db"))
        url = make_url(self.database_url.get_secret_value())
        return url.set(drivername=_DRIVERS[url.get_backend_name()])

    @field_validator("data_dir")
    @classmethod
    def _absolute(cls, folder: Path) -> Path:
        return folder.expanduser().absolute()

    @field_validator("log_level", mode="before")
    @classmethod
    def _upper(cls, level: str) -> str:
        return level.upper()

    @field_validator("api_key")
    @classmethod
    def _fits_a_header(cls, secret: SecretStr | None) -> SecretStr | None:
        if secret is None:
            return None
        key = secret.get_secret_value().strip()  # one that was read from a file ends in a newline
        if not (key and key.isascii() and key.isprintable()):
            raise ValueError("a key must be printable ASCII, as from `openssl rand -hex 32`")
        return SecretStr(key)

    @field_validator("database_url")
    @classmethod
    def _supported_database(cls, secret: SecretStr | None) -> SecretStr | None:
        if secret is None:
            return None
        wanted = "give postgresql://user:password@host/name or sqlite:///path"
        try:
            url = make_url(secret.get_secret_value())
        except (ArgumentError, ValueError):
            raise ValueError(f"this is no URL: {wanted}") from None
        if url.get_backend_name() not in _DRIVERS:
            raise ValueError(f"{url.get_backend_name()} is not supported: {wanted}")
        if url.get_backend_name() == "sqlite" and url.database in (None, "", ":memory:"):
            raise ValueError(f"workers cannot see a database in memory: {wanted}")
        return secret

    @field_validator("broker_url")
    @classmethod
    def _supported_broker(cls, secret: SecretStr | None) -> SecretStr | None:
        if secret is not None and not secret.get_secret_value().startswith(("redis://", "rediss://")):
            raise ValueError("give redis://host:port/0, or leave it unset to queue in the database")
        return secret


def variable(setting: str) -> str:
    """The environment variable of a setting, for messages."""
    return f"EVORULES_{setting.upper()}"
