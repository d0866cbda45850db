"""Results as text, HTML and JSON. Each subject is worded once, for text and HTML alike."""
