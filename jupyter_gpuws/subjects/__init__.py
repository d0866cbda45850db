"""The subjects that the command and the magics share: their flags, and what each one answers."""
