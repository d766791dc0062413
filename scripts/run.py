"""Run scene-actors from this clone, setting up whatever is missing first."""

import os
import sys
from pathlib import Path

from environment import hand_over, set_up

if __name__ == "__main__":
    set_up()
    # The program's hints begin with this, since its own command is not on the PATH.
    launcher = Path(__file__).resolve().with_suffix(".py" if sys.platform == "win32" else ".sh")
    os.environ["SCENE_ACTORS_LAUNCHER"] = str(launcher)
    hand_over("scene-actors", *sys.argv[1:])
