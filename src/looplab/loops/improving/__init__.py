"""`looplab improve`: a coding agent edits a copy of the project, and the evals decide which edits to keep."""
