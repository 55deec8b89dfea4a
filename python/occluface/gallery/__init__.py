"""Enrol people, identify them, and refuse strangers."""
