"""nqsbook beside NetKet. Run `python -m benchmarks --help`."""
