"""What Tether knows of programming languages."""
