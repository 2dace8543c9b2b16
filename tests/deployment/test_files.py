"""What can be known of the deployment's files without starting anything."""

import json
import re
import stat
import tomllib

import pytest

from evorules_store.settings import MB, Settings, variable
from tests.deployment.compose import ROOT, make_up, run_config, services_of, write_secrets
from tests.deployment.manual import MANUAL

SECRETS = ["POSTGRES_PASSWORD", "REDIS_PASSWORD", "EVORULES_API_KEY"]


def variables_in(folder):
    return dict(line.split("=") for line in (folder / ".env").read_text().splitlines())


def test_secrets_are_random_private_and_written_once(tmp_path, tmp_path_factory):
    said, other = write_secrets(tmp_path), tmp_path_factory.mktemp("other")
    write_secrets(other)
    written = variables_in(tmp_path)
    assert list(written) == SECRETS
    assert len({*written.values(), *variables_in(other).values()}) == 6
    assert all(len(secret) >= 32 and secret not in said for secret in written.values())
    assert stat.S_IMODE((tmp_path / ".env").stat().st_mode) == 0o600
    assert write_secrets(tmp_path) == ""
    assert variables_in(tmp_path) == written


def test_a_file_of_the_users_own_is_completed_and_reaches_the_containers(tmp_path):
    own = "export POSTGRES_PASSWORD='mine'\r\nREDIS_PASSWORD=\r\nAPI_PORT=9000\r\nWORKERS=5\r\nEVORULES_MAX_RULES=7"
    (tmp_path / ".env").write_text(own)
    write_secrets(tmp_path)
    services = services_of(tmp_path)
    assert services["postgres"]["environment"]["POSTGRES_PASSWORD"] == "mine"
    assert services["service"]["environment"]["EVORULES_MAX_RULES"] == "7"
    assert services["service"]["ports"][0]["published"] == "9000"
    assert services["worker"]["deploy"]["replicas"] == 5


def test_make_up_takes_secrets_from_the_file_alone(tmp_path):
    write_secrets(tmp_path)
    result = make_up(tmp_path, "v2.7.0", WORKERS="5", **dict.fromkeys(SECRETS, "from-the-shell"))
    assert result.returncode == 0, result.stderr
    assert "from-the-shell" not in result.stdout
    services, written = json.loads(result.stdout)["services"], variables_in(tmp_path)
    assert services["service"]["environment"]["EVORULES_API_KEY"] == written["EVORULES_API_KEY"]
    assert written["POSTGRES_PASSWORD"] in services["worker"]["environment"]["EVORULES_DATABASE_URL"]
    assert written["REDIS_PASSWORD"] in services["redis"]["command"]
    assert services["worker"]["deploy"]["replicas"] == 5


def test_make_up_refuses_an_older_compose(tmp_path):
    result = make_up(tmp_path, "2.6.1")
    assert (result.returncode, result.stdout) == (2, "")
    assert "Compose 2.7 or later" in result.stderr


@pytest.mark.parametrize("absent", SECRETS)
def test_no_secret_has_a_default(tmp_path, absent):
    (tmp_path / ".env").write_text("".join(f"{name}=secret\n" for name in SECRETS if name != absent))
    config = run_config(tmp_path)
    assert config.returncode != 0
    assert absent in config.stderr


def test_only_the_api_is_published_and_on_loopback(tmp_path):
    write_secrets(tmp_path)
    services = services_of(tmp_path)
    ports = [
        (name, port["host_ip"], port["published"]) for name in services for port in services[name].get("ports", ())
    ]
    assert ports == [("service", "127.0.0.1", "8000")]
    assert [name for name in services if services[name]["environment"].get("EVORULES_API_KEY")] == ["service"]
    assert [name for name in services if "healthcheck" not in services[name]] == ["migrate"]
    assert [name for name in services if services[name].get("volumes")] == ["postgres", "redis"]
    assert len({services[name]["image"] for name in ("migrate", "service", "worker")}) == 1
    assert "container_name" not in services["worker"]  # which would forbid --scale


def test_the_image_is_built_from_the_package_alone_and_does_not_run_as_root():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    folders = {package.split("/")[0] for package in project["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]}
    patterns = re.findall(r"^[^#].*", (ROOT / ".dockerignore").read_text(), re.MULTILINE)
    assert patterns[0] == "*"
    admitted = {pattern[1:] for pattern in patterns if pattern.startswith("!")}
    assert admitted == folders | {"LICENSE", project["project"]["readme"], "constraints.txt", "pyproject.toml"}
    assert [name for name in admitted if not (ROOT / name).exists()] == []
    last_stage = (ROOT / "Dockerfile").read_text().rpartition("\nFROM ")[2]
    assert int(re.findall(r"^USER (.+)", last_stage, re.MULTILINE)[-1]) > 0


def test_the_manual_has_every_setting_with_its_default():
    listed = dict(re.findall(r"^\| `(EVORULES_\w+)` \| (.*?) \|", MANUAL, re.MULTILINE))
    assert set(listed) == set(map(variable, Settings.model_fields))
    for name, field in Settings.model_fields.items():
        if isinstance(field.default, int | float | str):
            shown = f"{field.default} ({field.default // MB} MB)" if name.endswith("_bytes") else str(field.default)
            assert listed[variable(name)].lower() == shown.lower(), name


def test_the_manual_has_every_variable_of_the_compose_file():
    names = set(re.findall(r"\$\{(\w+)", (ROOT / "docker-compose.yml").read_text()))
    assert len(names) > len(SECRETS)
    assert [name for name in names if f"`{name}`" not in MANUAL] == []
