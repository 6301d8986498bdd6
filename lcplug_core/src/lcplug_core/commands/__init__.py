"""The core's subcommands, written as a plugin would write its own."""
