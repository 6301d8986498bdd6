"""Numerical ground that several plugins share. Import from its modules by name."""
