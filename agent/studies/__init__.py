"""Long, resumable jobs: the two comparisons and the recipe for the bundled models."""
