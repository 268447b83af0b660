"""The one run format: an MCAP file of steps and, for a demonstration, JPEG frames."""
