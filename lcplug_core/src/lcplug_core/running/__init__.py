"""Runs a job over many curves: in order, in bounded memory, and through failures."""
