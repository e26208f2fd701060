# The image for --sandbox docker and --sandbox podman. `tether setup` builds it.
# For other languages or libraries, start your own image FROM this one and name it with --image.
FROM docker.io/library/python:3.13-slim

RUN apt-get update \
    && apt-get install --yes --no-install-recommends make \
    && rm -rf /var/lib/apt/lists/* \
    && pip install --no-cache-dir pytest coverage

USER 65534:65534
