"""Writing a model's archive, with its exported copy, and loading the Keras network from it."""

import contextlib
import io
import tempfile
import zipfile
from pathlib import Path

import keras
import tensorflow as tf
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

from models.card import CARD, EXPORT, Card, ModelError, locate, read_card
from models.files import creating
from models.layers import Tensor
from models.native_log import silenced
from preprocessing.inputs import SIDE


def save(model: keras.Model, card: Card, path: Path) -> None:
    card = card.model_copy(update={"attention_grid": _attention_grid(model)})
    exported = _export(model)
    with creating(path) as partial:
        plain = partial.with_name(f"{partial.name}.keras")  # Keras insists on the suffix
        try:
            model.save(plain)
            with zipfile.ZipFile(plain) as archive:
                members = {name: archive.read(name) for name in archive.namelist()}
        finally:
            plain.unlink(missing_ok=True)
        with zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in {**members, CARD: card.model_dump_json(indent=1).encode(), EXPORT: exported}.items():
                archive.writestr(name, content)


def load(model: str | Path) -> keras.Model:
    """In Keras's safe mode, which refuses a model that carries code."""
    path = locate(model)
    read_card(path)
    with tempfile.TemporaryDirectory(prefix="torcs-agent-") as folder:
        link = Path(folder, "model.keras")
        link.symlink_to(path.resolve())
        try:
            return keras.saving.load_model(link, compile=False, safe_mode=True)
        except (ValueError, TypeError, KeyError, OSError, zipfile.BadZipFile) as error:
            raise ModelError(f"Keras cannot load {path} in safe mode: {str(error)[:200]}") from error


def _export(model: keras.Model) -> bytes:
    def predict(image: Tensor, speed: Tensor) -> list[Tensor]:
        outputs = model([tf.cast(image, tf.float32), speed], training=False)
        return [outputs["controls"], *([outputs["attention"][..., 0]] if "attention" in outputs else [])]

    traced = tf.function(predict, autograph=False).get_concrete_function(
        tf.TensorSpec((1, SIDE, SIDE, 3), tf.uint8), tf.TensorSpec((1, 1), tf.float32)
    )
    with silenced(), contextlib.redirect_stdout(io.StringIO()):
        frozen = convert_variables_to_constants_v2(traced)
        converter = tf.lite.TFLiteConverter.from_concrete_functions([frozen], tf.Module())
        # The way through a SavedModel leaves files in the temporary folder.
        converter.experimental_lower_to_saved_model = False
        return bytes(converter.convert())


def _attention_grid(model: keras.Model) -> tuple[float, float] | None:
    """Follows the centre of the first cell's receptive field through the convolutions."""
    origin, stride = 0.0, 1.0
    for layer in model.layers:
        if layer.name == "attention":
            return origin, stride
        if isinstance(layer, keras.layers.Conv2D):
            kernel, step = layer.kernel_size[0], layer.strides[0]
            padded = max((layer.output.shape[1] - 1) * step + kernel - layer.input.shape[1], 0) // 2
            origin, stride = origin + stride * ((kernel - 1) / 2 - padded), stride * step
    return None
