"""Simulated variable stars, and realistic observing of them."""
