"""A saved model is one Keras archive. Beside Keras's own members it holds a card and an exported copy."""

import json
import zipfile
import zlib
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from models.config import NetworkConfig, TrainingConfig
from preprocessing.inputs import KINDS, Input

FORMAT_VERSION = 5
CARD, EXPORT = "card.json", "model.tflite"
BUNDLED = Path(__file__).parent / "bundled"
LARGEST_MEMBER_BYTES = 2**30


class ModelError(ValueError):
    """A file is not a model that this version can use."""


class History(BaseModel):
    steps: list[int] = []
    training_loss: list[float] = []
    validation_loss: list[float] = []


class Card(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    format_version: int = FORMAT_VERSION
    input: Input
    camera: dict[str, int | float]
    rate_hz: float
    network: NetworkConfig
    training: TrainingConfig
    demonstrator: str
    training_tracks: list[str]
    validation: str  # what was held out of training
    examples: int
    history: History = History()
    # The input pixel under the attention map's first cell, and the pixels from cell to cell.
    attention_grid: tuple[float, float] | None = None


def locate(model: str | Path) -> Path:
    """A bundled model by its input kind, or a file."""
    if isinstance(model, str) and model in KINDS:
        return BUNDLED / f"{model}.keras"
    return Path(model).expanduser()


def read_member(path: Path, name: str) -> bytes:
    if not path.is_file():
        raise ModelError(f"{path} is not a model file. Give one that `train` saved, or one of {', '.join(KINDS)}.")
    try:
        with zipfile.ZipFile(path) as archive:
            if archive.getinfo(name).file_size > LARGEST_MEMBER_BYTES:
                raise ModelError(f"{path} is too large: its {name} is over 1 GiB.")
            return archive.read(name)
    except KeyError:
        raise ModelError(f"{path} is not a torcs-agent model: it has no {name}.") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OSError) as error:
        raise ModelError(f"{path} is damaged or not a model ({error}); copy or train it again.") from error


def read_card(path: Path) -> Card:
    text = read_member(path, CARD)
    try:
        fields = json.loads(text)
        if fields["format_version"] <= FORMAT_VERSION:
            return Card(**fields)
    except (ValueError, TypeError, KeyError) as error:
        raise ModelError(f"{path} has a damaged {CARD}; copy or train it again.") from error
    raise ModelError(
        f"{path} has model format {fields['format_version']}, newer than this torcs-agent reads; upgrade it."
    )
