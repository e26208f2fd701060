"""Runs inside the project's own interpreter (3.8 or newer) and reports what each test did.

It is copied there as `tether_probe`, so it uses the standard library and relative imports only.
"""
