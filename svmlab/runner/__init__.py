"""A config in, a stored result out: validation, sweeps, resuming and provenance."""
