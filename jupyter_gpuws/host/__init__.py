"""What the operating system provides: child processes, folders, mounts and other processes."""
