"""Settings for each place that the service is deployed."""
