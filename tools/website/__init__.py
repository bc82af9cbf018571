"""The parts of the course site, which tools/build_site.py builds."""
