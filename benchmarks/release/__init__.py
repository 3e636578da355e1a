"""The working tree beside the first release: `python -m benchmarks.release`."""
