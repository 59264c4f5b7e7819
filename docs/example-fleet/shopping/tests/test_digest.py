"""Run it with: python3 -m unittest discover tests"""
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[1] / "scripts/digest.py"


class Digest(unittest.TestCase):
    def test_the_list_becomes_one_line(self):
        with tempfile.TemporaryDirectory() as workspace:
            Path(workspace, "grocery-list.json").write_text('{"items": ["tea", "rice"]}')
            subprocess.run([sys.executable, SCRIPT], env={**os.environ, "CLAW_WORKSPACE": workspace}, check=True)
            self.assertEqual(Path(workspace, "cache/morning-brief-ready.txt").read_text(), "To buy: tea, rice.")
