"""The `moodwire` command. Each command imports what it needs when it runs, so that all start quickly."""

import os
import sys


def main() -> None:
    # The matrices are small; BLAS threads would only spin on the cores that other stages need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from moodwire.errors import MoodwireError
    from moodwire_services.cli.app import app

    try:
        app()
    except (MoodwireError, OSError) as error:
        print(f"moodwire: {error}", file=sys.stderr)
        sys.exit(1)
