"""One of the processes of `helpers.py`: it reads its share of the queue from standard input."""

import gc
import json
import sys
from pathlib import Path

from pipeline.people.helpers import Report
from pipeline.people.library import Library
from pipeline.people.updating import write_queue

if __name__ == "__main__":
    gc.set_threshold(500_000)  # as the commands do
    (top, folders), report = json.load(sys.stdin), Report()
    print(json.dumps({"changed": write_queue(Library(Path(top)), report, folders), "notes": report.notes}))
