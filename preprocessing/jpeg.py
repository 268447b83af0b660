"""RGB pictures to JPEG and back."""

import cv2
import numpy as np

from preprocessing.inputs import Image


def encode(image: Image, quality: int) -> bytes:
    return cv2.imencode(".jpg", cv2.cvtColor(image, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, quality])[
        1
    ].tobytes()


def decode(data: bytes) -> Image:
    image = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR_RGB) if data else None
    if image is None:
        raise ValueError("A stored frame is not a JPEG picture.")
    return np.asarray(image)
