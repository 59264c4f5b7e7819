#!/usr/bin/env python3
"""A claw script. Put your work in run(), and leave the rest to keep the contract."""
import json
import os
import subprocess
import traceback
import uuid
from pathlib import Path

WORKSPACE = Path(os.environ.get("CLAW_WORKSPACE", ".")).resolve()


def run():
    # verdict = infer("Is this urgent?", mail, {"type": "boolean"})
    # send("The parcel has shipped.")
    # write_brief("Two parcels are due today.")
    # return {"status": "degraded", "alert": "The disk is 95% full."}
    return {"status": "ok"}


def infer(question, material="", schema=None):
    """The model's answer: data that fits the JSON Schema if there is one, or else text."""
    flags = [] if schema is None else ["--schema", json.dumps(schema)]
    result = json.loads(claw(["infer", *flags], f"{question}\n\n{material}"))
    return result["text" if schema is None else "data"]


def send(markdown):
    claw(["send"], markdown)


def write_brief(text):
    """Replaces this agent's part of the morning brief, whole or not at all."""
    cache = WORKSPACE / "cache"
    if cache.is_symlink():
        raise RuntimeError(f"{cache} is a link, which the agent may have planted")
    cache.mkdir(exist_ok=True)
    draft = cache / f"{uuid.uuid4()}.tmp"
    draft.write_text(text, encoding="utf-8")
    draft.replace(cache / "morning-brief-ready.txt")


def claw(args, text):
    done = subprocess.run(["claw", *args], input=text, capture_output=True, encoding="utf-8")
    if done.returncode != 0:
        raise RuntimeError(json.loads(done.stdout)["error"] if done.stdout else done.stderr.strip())
    return done.stdout


if __name__ == "__main__":
    try:
        line = json.dumps(run())
    except Exception as error:
        traceback.print_exc()
        line = json.dumps({"status": "error", "error": f"{type(error).__name__}: {error}"})
    print(line)
