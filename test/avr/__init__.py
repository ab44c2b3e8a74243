"""The firmware binaries in simavr: the harness, which benchmarks/avr.py also uses, and the tests."""
