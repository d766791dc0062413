"""What a run of a library did, or in a dry run would do."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class BatchOutcome:
    """Films are given by their path within the library."""

    index: Path
    processed: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)  # as finished
    failed: dict[str, str] = field(default_factory=dict)
    without_photo: dict[str, list[str]] = field(default_factory=dict)
    # What `rescan=True` would scan again, whether it was processed or skipped.
    older_scans: list[str] = field(default_factory=list)
    damaged_scans: list[str] = field(default_factory=list)
    left_out: dict[str, list[str]] = field(default_factory=dict)  # by reason: what was not taken for a film
    moved: dict[str, str] = field(default_factory=dict)  # results that followed their film: old path to new
    gone: list[str] = field(default_factory=list)  # results with no film, which `prune=True` would remove
    pruned: list[str] = field(default_factory=list)
    repaired: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # Only from a dry run: the films that would be processed, and estimates of what each would take.
    expected_s: dict[str, float] = field(default_factory=dict)
    expected_bytes: dict[str, int] = field(default_factory=dict)
