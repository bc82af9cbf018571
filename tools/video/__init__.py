"""The parts of tools/videos.py."""
