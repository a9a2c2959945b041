"""Capture files as takes: a reader for each program, and `choosing`, which knows them apart."""
