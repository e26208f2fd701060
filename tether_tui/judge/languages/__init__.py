"""What Tether knows about programming languages. To add one, write a module and list it in `table.py`."""
