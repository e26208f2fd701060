"""The half of the check that runs in the sandbox, in the project's own interpreter.

This folder is copied there as a top-level package. It needs Python 3.8 and the standard library only,
and it imports little, because every import is added to the time of a test run.
"""
