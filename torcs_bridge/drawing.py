"""Which parts of a frame TORCS may skip."""

import numpy as np
from numpy.typing import NDArray

from torcs_bridge.channel import MAX_BLOCKED
from torcs_bridge.settings import Camera

Mask = NDArray[np.bool_]

BAND_ROWS = 16


def plan_drawing(camera: Camera | None, wanted: Mask | None) -> tuple[range, NDArray[np.int32]]:
    """The rows to draw, and boxes (left, top, width, height) in them that hold no wanted pixel."""
    boxes: list[tuple[int, int, int, int]] = []
    rows = range(camera.height if camera else 0)
    if camera and wanted is not None:
        if wanted.shape != (camera.height, camera.width) or not wanted.any():
            raise ValueError(f"The wanted pixels must be a {camera.width}×{camera.height} mask that is not empty.")
        used_rows = np.flatnonzero(wanted.any(axis=1))
        rows = range(used_rows[0], used_rows[-1] + 1)
        for top in rows[::BAND_ROWS]:
            band = wanted[top : min(top + BAND_ROWS, rows.stop)]
            changes = np.flatnonzero(np.diff(~band.any(axis=0), prepend=False, append=False))
            boxes += [(left, top, right - left, len(band)) for left, right in changes.reshape(-1, 2)]
    return rows, np.array(boxes[:MAX_BLOCKED], np.int32).reshape(-1, 4)
