"""Tests of the bring-up commands."""
