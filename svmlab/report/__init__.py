"""Finished experiments: stored, judged, and shown in a terminal, Markdown or HTML.

Nothing here imports a numeric library, so stored results open at once.
"""
