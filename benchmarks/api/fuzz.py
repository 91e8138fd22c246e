"""Every phase of Schemathesis on every route. Arguments are passed on to it.

python -m benchmarks.api.fuzz [--max-examples 100]
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.fuzzing import fuzz

if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        run = fuzz(Path(folder), *sys.argv[1:])
    print(run.stdout, run.stderr)
    sys.exit(run.returncode)
