"""What a worker is told to do, and when its work is over."""
