"""From tables and layers to panels, zones, areas and simulated samples."""
