"""The versions of the GPU software, read from files: none of it is imported or run."""
