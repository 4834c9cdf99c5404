"""The QGIS side: the provider, the engine's set-up and launcher, and the map tools."""
