"""Seeded circuits that TORCS's trackgen meshes."""

from tracks.generator.build import generate

__all__ = ["generate"]
