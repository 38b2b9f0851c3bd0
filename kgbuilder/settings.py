"""Settings: arguments beat the environment and `.env`, which beat `kgbuilder.toml`."""

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, DotEnvSettingsSource, EnvSettingsSource

from kgbuilder.errors import ConfigurationError, explain

SETTINGS_FILE = Path("kgbuilder.toml")
# What a chat call is for. Each has a setting for a model of its own.
Label = Literal["simple-query", "synthesize", "extract", "classify", "analyze", "draft"]
Mode = Literal["langgraph", "single_pass"]
# A mode, or settings that differ from the present ones.
Configuration = str | Mapping[str, Any]


def _one_or_many(value: Any) -> Any:
    return [value] if isinstance(value, str | re.Pattern) else value


class Settings(BaseModel):
    """A field's name is its key in `kgbuilder.toml` and in the API; its alias is its environment variable."""

    model_config = ConfigDict(extra="forbid", frozen=True, alias_generator=lambda name: f"KGBUILDER_{name.upper()}")

    home: Path = Path(".kgbuilder")
    project: str = Field("default", pattern=r"^[\w.-]{1,64}$")
    model: str = "local"
    model_simple_query: str | None = None
    model_synthesize: str | None = None
    model_extract: str | None = None
    model_classify: str | None = None
    model_analyze: str | None = None
    model_draft: str | None = None
    mask: Literal["identifiers", "names", "off"] = "identifiers"
    mask_patterns: Annotated[list[re.Pattern[str]], BeforeValidator(_one_or_many)] = []
    cache: bool = True
    max_tokens: int | None = Field(None, ge=1)
    requests_per_minute: float | None = Field(None, gt=0)
    timeout: float = Field(300, gt=0, le=86_400)
    schema_file: Path | None = Field(None, alias="KGBUILDER_SCHEMA")
    prompts: Path | None = None
    embedding_model: str | None = None
    include: Annotated[list[str], BeforeValidator(_one_or_many)] = []
    exclude: Annotated[list[str], BeforeValidator(_one_or_many)] = []
    chunk_size: int = Field(2000, ge=200, le=100_000)
    min_confidence: float | None = Field(None, ge=0, le=1)
    identity_same: float = Field(0.9, gt=0, le=1)
    identity_review: float = Field(0.5, gt=0, le=1)
    identity_neighbours: int = Field(10, ge=0, le=1000)
    search_limit: int = Field(8, ge=1, le=200)
    rewrite: bool = False
    agent_rounds: int = Field(4, ge=1, le=50)
    concurrency: int = Field(4, ge=1, le=256)
    cluster: str | None = None
    maven_mirror: str | None = None
    neo4j_uri: str | None = Field(None, alias="NEO4J_URI")
    neo4j_username: str = Field("neo4j", alias="NEO4J_USERNAME")
    neo4j_password: SecretStr = Field(SecretStr(""), alias="NEO4J_PASSWORD")
    neo4j_database: str | None = Field(None, alias="NEO4J_DATABASE")
    pipeline_mode: Mode = Field("langgraph", alias="EXTRACTION_PIPELINE_MODE")
    max_stale: int = Field(1000, ge=0)
    max_retries: int = Field(3, ge=0, le=100, alias="LANGGRAPH_MAX_RETRIES")
    orphan_threshold: float = Field(0.10, ge=0, le=1, alias="LANGGRAPH_ORPHAN_THRESHOLD")


VARIABLES = {name: str(field.alias) for name, field in Settings.model_fields.items()}


def load_settings(**arguments: Any) -> Settings:
    given = _environment() | {name: value for name, value in _known(arguments, "Argument").items() if value is not None}
    shared = _settings_file()
    projects = shared.pop("projects", {})
    if not isinstance(projects, dict) or not all(isinstance(table, dict) for table in projects.values()):
        raise ConfigurationError(f"{SETTINGS_FILE}: write each project's settings under [projects.NAME].")
    for table in (shared, *projects.values()):
        _known(table, f"{SETTINGS_FILE}: key")
    project = str((shared | given).get("project", "default"))
    values = shared | projects.get(project, {}) | given
    if arguments.get("model"):  # `--model local` must not leave some label's calls going out.
        values = {name: value for name, value in values.items() if not name.startswith("model_") or name in arguments}
    try:
        return Settings.model_validate({VARIABLES[name]: value for name, value in values.items()})
    except ValidationError as error:
        raise ConfigurationError(f"Wrong setting. {explain(error)}.") from None


def _known(values: dict[str, Any], origin: str) -> dict[str, Any]:
    if unknown := values.keys() - VARIABLES.keys():
        raise ConfigurationError(f"{origin} {min(unknown)!r} is not a setting. Use one of: {', '.join(VARIABLES)}.")
    return values


def _environment() -> dict[str, Any]:
    try:
        from_file = DotEnvSettingsSource(BaseSettings, ".env", "utf-8-sig", case_sensitive=False).env_vars
    except (OSError, UnicodeError) as error:
        raise ConfigurationError(f"Cannot read .env: {error}. Save it as UTF-8.") from None
    variables = {**from_file, **EnvSettingsSource(BaseSettings).env_vars}
    return {name: value for name, variable in VARIABLES.items() if (value := variables.get(variable.lower()))}


def _settings_file() -> dict[str, Any]:
    try:
        return tomllib.loads(SETTINGS_FILE.read_text("utf-8-sig"))
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        raise ConfigurationError(f"Cannot read {SETTINGS_FILE} as UTF-8 TOML: {error}.") from None
