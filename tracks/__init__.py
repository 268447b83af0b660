"""The catalogue of tracks, the named sets, road geometry and generated tracks."""

from tracks.catalogue import SETS, Track, find, installed, select
from tracks.installation import TrackError
from tracks.road import Road

__all__ = ["SETS", "Road", "Track", "TrackError", "find", "installed", "select"]
