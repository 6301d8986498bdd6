"""The kit for authors of plugins: a starting point for each role, and checks."""
