"""A window that shows pictures in real time."""

import os
from types import ModuleType

from torcs_bridge.errors import NoDisplayError
from torcs_bridge.state import Frame

NO_DISPLAY = (
    "A window needs a display, and none can be opened. Use a desktop session or `ssh -X`; or go without the "
    "window, and watch afterwards with `torcs-agent replay --out lap.mp4`."
)


def pygame_module() -> ModuleType:
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")
    import pygame

    return pygame


class Screen:
    def __init__(self, rate_hz: float) -> None:
        self._pygame, self._rate_hz = pygame_module(), rate_hz
        chosen = "SDL_VIDEODRIVER" in os.environ
        if not (chosen or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
            raise NoDisplayError(NO_DISPLAY)
        try:
            self._pygame.display.init()
        except self._pygame.error as error:
            raise NoDisplayError(NO_DISPLAY) from error
        # With no display to reach, SDL quietly draws into memory.
        if not chosen and self._pygame.display.get_driver() in ("offscreen", "dummy"):
            self.close()
            raise NoDisplayError(NO_DISPLAY)
        self._pygame.display.set_caption("torcs-agent")
        self._clock = self._pygame.time.Clock()

    def show(self, picture: Frame) -> None:
        """Draw, then wait out the control period. Closing the window or Escape acts as Ctrl-C."""
        pygame, size = self._pygame, (picture.shape[1], picture.shape[0])
        surface = pygame.display.get_surface() or pygame.display.set_mode(size)
        surface.blit(pygame.image.frombuffer(picture.tobytes(), size, "RGB"), (0, 0))
        pygame.display.flip()
        self._clock.tick(self._rate_hz)
        for event in pygame.event.get():
            if event.type == pygame.QUIT or (event.type == pygame.KEYDOWN and event.key == pygame.K_ESCAPE):
                raise KeyboardInterrupt

    def close(self) -> None:
        self._pygame.display.quit()
