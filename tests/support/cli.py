"""Runs the command as a user does, in a process of its own."""

import json
import os
import subprocess
import sys

COMMAND = [sys.executable, "-m", "platewatch"]


def run_platewatch(*arguments, env=None, timeout_s=300, **popen_options):
    return subprocess.run(
        [*COMMAND, *map(str, arguments)],
        env=os.environ | (env or {}),
        capture_output=True,
        encoding="utf-8",
        timeout=timeout_s,
        **popen_options,
    )


def json_lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]
