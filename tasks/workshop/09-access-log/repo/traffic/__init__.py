"""Reports from the access logs of web servers."""
