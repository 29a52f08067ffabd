"""Making models. The only package that imports torch (extra `train`)."""
