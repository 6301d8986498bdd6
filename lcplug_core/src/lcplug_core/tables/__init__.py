"""The tables that users give, and those that they get."""
