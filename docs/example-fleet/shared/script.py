"""What every Python script of the fleet needs."""
import json
import os
import tempfile
from pathlib import Path

WORKSPACE = Path(os.environ.get("CLAW_WORKSPACE", "."))


def own(name):
    """A path in the workspace. The agent can put links there, so one that leads out is refused."""
    path = (WORKSPACE / name).resolve()
    if not path.is_relative_to(WORKSPACE.resolve()):
        raise ValueError(f"{name} leads out of the workspace")
    return path


def write_brief(text):
    """Puts this agent's part of the morning brief in place, whole or not at all."""
    cache = own("cache")
    cache.mkdir(exist_ok=True)
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=cache, delete=False) as draft:
        draft.write(text)
    os.replace(draft.name, cache / "morning-brief-ready.txt")


def main(work):
    """Prints the result of `work` as the script contract asks, even when it fails."""
    try:
        result = {"status": "ok", **work()}
    except Exception as error:
        result = {"status": "error", "error": f"{type(error).__name__}: {error}"}
    print(json.dumps(result))
