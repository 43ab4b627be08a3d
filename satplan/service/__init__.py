"""The commands over HTTP. Needs the `service` extra."""
