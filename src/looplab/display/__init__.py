"""Draws plain data as text, HTML, charts and spreadsheets. In each, users' text stays text."""
