"""Why a model acted as it did: its maps on the camera's frames, captions, and tests of the maps."""
