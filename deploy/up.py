"""`make up`: starts docker-compose.yml, with the secrets in .env and no others."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from write_secrets import SECRETS, complete

COMPOSE = ["docker", "compose"]
OLDEST_COMPOSE = (2, 7)


def compose_version() -> "tuple[int, ...]":
    """Empty without Compose."""
    if not shutil.which(COMPOSE[0]):
        return ()
    said = subprocess.run([*COMPOSE, "version", "--short"], capture_output=True, text=True).stdout
    return tuple(map(int, re.findall(r"\d+", said)[:2]))


if __name__ == "__main__":
    if compose_version() < OLDEST_COMPOSE:
        sys.exit("`make up` needs Docker with Compose {}.{} or later, as `docker compose`.".format(*OLDEST_COMPOSE))
    complete(Path(".env"))
    # Compose prefers the shell's variables to the file's, and a shell may hold a user's own key or another password.
    environment = {name: value for name, value in os.environ.items() if name not in SECRETS}
    os.execvpe(COMPOSE[0], [*COMPOSE, "--env-file", ".env", "up", "--build", "--detach", "--wait"], environment)
