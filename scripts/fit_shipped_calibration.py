"""Refit configs/sface.json, the default embedder's calibration.

python scripts/fit_shipped_calibration.py ../shared/data/faces --models ../shared/models
"""

import argparse
import shutil
import tempfile
from pathlib import Path

from pipeline.api import TerminalProgress, calibrate
from pipeline.cli import terminal

SHIPPED = Path(__file__).resolve().parent.parent / "configs" / "sface.json"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("faces", type=Path)
    parser.add_argument("--models", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:  # the plot is not shipped
        fitted = Path(folder, SHIPPED.name)
        calibration = calibrate(arguments.faces, "sface", fitted, models=arguments.models, progress=TerminalProgress())
        shutil.copyfile(fitted, SHIPPED)
    print(terminal.calibration_summary(calibration))


if __name__ == "__main__":
    main()
