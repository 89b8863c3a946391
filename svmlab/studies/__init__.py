"""One module for each kind of study: settings in, tables and figures out.

A study module defines `Settings`, a `StudySettings`, and `run(settings, context) -> Result`.
It sets `TIMED = True` if it reports times. It neither prints nor writes files.
"""
