"""One module for each kind of study: settings in, tables and figures out.

A study module defines `Settings`, a `StudySettings`, and `run(settings, context) -> Result`.
It sets `TIMED = True` if it reports times, and `MAPS = True` if it calls `context.map`. It neither
prints nor writes files.
"""
