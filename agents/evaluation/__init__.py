"""Runs suites of cases through real turns, in a sandbox. No model judges."""
