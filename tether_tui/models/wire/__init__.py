"""The APIs that a model is asked through. Each turns a `Request` into a body, and a stream into a `Reply`."""
