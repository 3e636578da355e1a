"""The command of every rule: `python -m truedigits.pipeline SPEC [TARGET]`."""

import gc
import os
import sys

if __name__ == "__main__":
    # A job would spend a fifth of its time searching its modules and results for garbage,
    gc.set_threshold(5_000_000)
    # and more on searching every installed package for plugins that it has no use for.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")

    from truedigits.pipeline.run import main

    code = main(*sys.argv[1:])
    gc.freeze()
    sys.exit(code)
