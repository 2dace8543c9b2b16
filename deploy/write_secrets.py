"""Adds random secrets to .env, for docker-compose.yml. Those that it has already are kept."""

import os
import re
import secrets
from pathlib import Path

SECRETS = ("POSTGRES_PASSWORD", "REDIS_PASSWORD", "EVORULES_API_KEY")


def complete(path: Path) -> None:
    text = path.read_text(encoding="utf-8-sig") if path.exists() else ""
    # Compose takes the last line for a name, so a second password would lock the database's volume out.
    given = dict(re.findall(r"^[ \t]*(?:export[ \t]+)?(\w+)[ \t]*[=:](.*)$", text, re.MULTILINE))
    missing = [name for name in SECRETS if not given.get(name, "").strip("\"' \t")]
    if missing:
        with open(path, "a", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            path.chmod(0o600)
            if text and not text.endswith("\n"):
                file.write("\n")
            # Hexadecimal needs no quoting, in a URL or in this file.
            file.writelines(f"{name}={secrets.token_hex(24)}\n" for name in missing)
        print(f"Wrote {', '.join(missing)} to {path}. Keep it: the database's volume opens only with it.", flush=True)


if __name__ == "__main__":
    complete(Path(".env"))
