"""Tests of bags, and the bags that they are run on."""
