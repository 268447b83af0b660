"""The Simulated Car Racing protocol: its messages, its sensors and a server."""
