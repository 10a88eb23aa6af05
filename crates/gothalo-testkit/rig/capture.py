"""Save an agent's screens as fixtures of gothalo-core.

    with Rig(Path("state")) as rig:
        pane = rig.open("claude --permission-mode default", 80, ROWS)
        camera = Camera(pane, "claude", "2.1.358")
        ...
        camera.shoot("shell")                   # shell.40.ansi, shell.80.ansi, shell.200.ansi
        camera.shoot("shell+moved", (80,))      # the same prompt in another state

Files that agree up to the first `+` or `.` are one scene, and must read as the same prompt.
"""

import time
from collections.abc import Sequence
from pathlib import Path

from drive import Pane

FIXTURES = Path(__file__).resolve().parents[2] / "gothalo-core/tests/screens"
WIDTHS = (40, 200, 80)
ROWS = 50


class Camera:
    """Writes the screens of one pane into the fixture directory of its agent."""

    def __init__(self, pane: Pane, kind: str, version: str) -> None:
        self.pane = pane
        self.directory = FIXTURES / kind
        self.directory.mkdir(parents=True, exist_ok=True)
        (self.directory / "VERSION").write_text(version + "\n")

    def shoot(self, scene: str, widths: Sequence[int] = WIDTHS, rows: int = ROWS) -> None:
        """Resize to each width in turn and save the screen. The pane keeps the last size."""
        for width in widths:
            self.pane.resize(width, rows)
            time.sleep(0.5)
            self.pane.settle(timeout=2)
            (self.directory / f"{scene}.{width}.ansi").write_text(self.pane.styled())
