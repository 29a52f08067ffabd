"""The demo: invented, model-written posts about invented brands."""
