"""Finding tracks by name, title, folder or set."""

import difflib
import os
import re
from dataclasses import dataclass
from pathlib import Path

from tracks.installation import TrackError, data_folder
from tracks.params import read_params

CATEGORIES = ("road", "oval", "dirt")
LISTED_SETS = {
    "paper-train": ("ruudskogen", "forza", "g-track-3", "wheel-1", "street-1", "eroad"),
    "paper-test": ("g-track-1", "g-track-2", "wheel-2", "e-track-4", "alpine-2"),
    "validation": ("aalborg", "brondehach", "e-track-3", "e-track-6"),
}
SETS = (*LISTED_SETS, *CATEGORIES, "all")


@dataclass(frozen=True)
class Track:
    name: str
    title: str
    category: str
    file: Path
    mesh: str

    @property
    def folder(self) -> Path:
        return self.file.parent

    @property
    def is_installed(self) -> bool:
        return self.folder.parent.parent == data_folder() / "tracks"

    @property
    def locator(self) -> str:
        """What `find` needs to return this track again."""
        return self.name if self.is_installed else str(self.folder)


def installed() -> list[Track]:
    return [_read(folder) for folder in _installed_folders().values()]


def find(wanted: str | Path | Track) -> Track:
    """A track by folder name or title, in any letter case, or by the path of its folder."""
    if isinstance(wanted, Track):
        return wanted
    text = str(wanted).strip().casefold()
    folders = _installed_folders()
    if isinstance(wanted, str) and text in folders:
        return _read(folders[text])
    path = Path(wanted).expanduser()
    if text and path.is_dir():
        return _read(path.resolve())
    names = {spelling: track for track in installed() for spelling in (track.name, track.title.casefold())}
    if text in names:
        return names[text]
    nearest = dict.fromkeys(names[key].name for key in difflib.get_close_matches(text, names, 5, 0.3))
    hint = f" Nearest: {', '.join(nearest)}." if nearest else ""
    raise TrackError(f"No track or folder is called {str(wanted)!r}.{hint} `torcs-agent tracks` lists them all.")


def select(wanted: str) -> list[Track]:
    """The tracks in a comma-separated list of sets, tracks and folders of tracks, each once."""
    # Path.is_dir raises on a list that is longer than a file's name may be.
    parts = [wanted] if os.path.isdir(wanted) else wanted.split(",")  # noqa: PTH112
    chosen = [track for part in parts if part.strip() for track in _expand(part.strip())]
    if not chosen:
        raise TrackError(f"No tracks were named. Give names, folders or a set: {', '.join(SETS)}.")
    return list(dict.fromkeys(chosen))


def _expand(part: str) -> list[Track]:
    name = part.casefold()
    if name in LISTED_SETS:
        return [find(member) for member in LISTED_SETS[name]]
    if name in SETS:
        return [track for track in installed() if name in ("all", track.folder.parent.name)]
    if name not in _installed_folders() and (inside := _track_folders(Path(part), "*")):
        return [find(folder) for folder in inside]
    return [find(part)]


def _track_folders(parent: Path, pattern: str) -> list[Path]:
    return [folder for folder in sorted(parent.glob(pattern)) if (folder / f"{folder.name}.xml").is_file()]


def _installed_folders() -> dict[str, Path]:
    return {folder.name.casefold(): folder for folder in _track_folders(data_folder() / "tracks", "*/*")}


def _read(folder: Path) -> Track:
    # A copied or renamed folder keeps the old name on its one XML file.
    own = folder / f"{folder.name}.xml"
    files = [own] if own.is_file() else sorted(folder.glob("*.xml"))
    if len(files) != 1:
        raise TrackError(f"{folder} is not a track's folder: it needs {own.name}.")
    params = read_params(files[0])
    header, graphic, main = (params.get(name, {}) for name in ("Header", "Graphic", "Main Track"))
    if not all(isinstance(section, dict) for section in (header, graphic, main)) or not main:
        raise TrackError(f"{files[0]} is not a TORCS track: it has no 'Main Track' section.")
    category = header.get("category", "road")
    if not re.fullmatch(r"[\w-]{1,32}", str(category)):
        raise TrackError(f"{files[0]} has the category {category!r}; use road, oval or dirt.")
    title, mesh = header.get("name", folder.name), graphic.get("3d description", "track.ac")
    return Track(folder.name, str(title), category, files[0], str(mesh))
