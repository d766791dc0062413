"""Compare face boxes: left, top, width and height."""

import numpy as np

_FOLLOWED_PENALTY = 0.35  # most faces in a pan go with the scenery


def overlap_ratio(a: np.ndarray, b: np.ndarray, *, of_smaller: bool = False) -> np.ndarray:
    """Intersection over union (or over the smaller box) for (n, 4) against (m, 4) boxes; returns (n, m)."""
    a, b = a[:, None, :], b[None, :, :]
    sides = np.minimum(a[..., :2] + a[..., 2:], b[..., :2] + b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])
    shared = sides[..., 0].clip(min=0) * sides[..., 1].clip(min=0)
    area_a, area_b = a[..., 2:].prod(axis=-1), b[..., 2:].prod(axis=-1)
    return np.asarray(shared / np.maximum(np.minimum(area_a, area_b) if of_smaller else area_a + area_b - shared, 1e-9))


def displacement(a: np.ndarray, b: np.ndarray, camera_motion_px: np.ndarray | None = None) -> np.ndarray:
    """How far (n, 4) boxes are from (m, 4) boxes, in face heights, with a change of size counted in.

    `camera_motion_px`, (n, 2) or (1, m, 2), is how far the scenery moved meanwhile. A face may go with the
    scenery or be followed by the camera, and the nearer reading counts.
    """
    a, b = a[:, None, :], b[None, :, :]
    moved = b[..., :2] + b[..., 2:] / 2 - a[..., :2] - a[..., 2:] / 2
    heights = (a[..., 3] + b[..., 3]) / 2
    shift = np.linalg.norm(moved, axis=-1) / heights
    if camera_motion_px is not None:
        camera_motion_px = camera_motion_px[:, None] if camera_motion_px.ndim == 2 else camera_motion_px
        followed = shift + _FOLLOWED_PENALTY * np.linalg.norm(camera_motion_px, axis=-1) / heights
        shift = np.minimum(np.linalg.norm(moved - camera_motion_px, axis=-1) / heights, followed)
    return np.asarray(np.hypot(shift, 1.5 * np.log(a[..., 3] / b[..., 3])))
