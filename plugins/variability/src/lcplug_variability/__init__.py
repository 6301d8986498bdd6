"""Fast features and periods of variable stars."""
