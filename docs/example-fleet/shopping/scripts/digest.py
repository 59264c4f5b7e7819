"""Writes the grocery list into the morning brief. It needs no model."""
import json
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))
from shared.script import main, own, write_brief


def digest():
    items = json.loads(own("grocery-list.json").read_bytes())["items"]
    write_brief(f"To buy: {', '.join(items)}." if items else "Nothing to buy.")
    return {"items": len(items)}


main(digest)
