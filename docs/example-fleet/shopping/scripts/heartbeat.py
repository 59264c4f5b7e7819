"""Says whether the grocery list can be read."""
import json
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))
from shared.script import main, own


def probe():
    return {"items": len(json.loads(own("grocery-list.json").read_bytes())["items"])}


main(probe)
