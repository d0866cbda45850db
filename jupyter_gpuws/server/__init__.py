"""The Jupyter Server extension. Nothing slow runs on its event loop."""
