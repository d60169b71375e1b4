"""A build renders many presets in worker processes, and keeps a manifest of what it wrote."""
