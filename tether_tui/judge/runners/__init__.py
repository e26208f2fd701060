"""What Tether knows about test runners. To add one, write a module and list it in `table.py`."""
