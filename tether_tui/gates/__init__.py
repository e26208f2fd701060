"""Run the gate, turn its failures into records, and judge whether a green is honest."""
