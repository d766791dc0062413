"""What a frame's colour tags mean, and whether its colours can be recovered. The codes are those of ITU-T H.273."""

from enum import IntEnum
from pathlib import Path

import av
from av.video.reformatter import ColorPrimaries, ColorTrc

from pipeline.base.errors import SceneActorsError
from pipeline.text.clock import clock
from pipeline.text.shell import shell_word
from pipeline.video import dolby_vision
from pipeline.video.light import CHROMATICITIES, CURVES


class Matrix(IntEnum):
    BT709 = 1
    FCC = 4
    BT470BG = 5
    BT601 = 6
    SMPTE240M = 7
    YCGCO = 8
    BT2020 = 9
    BT2020_CL = 10
    SMPTE2085 = 11
    CHROMA_DERIVED = 12
    CHROMA_DERIVED_CL = 13
    ICTCP = 14
    IPT = 15
    YCGCO_RE = 16
    YCGCO_RO = 17


HDR_TRANSFERS = (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67)
_MATRICES = frozenset(Matrix)
_SWSCALE_MATRICES = (Matrix.BT709, Matrix.FCC, Matrix.BT470BG, Matrix.BT601, Matrix.SMPTE240M, Matrix.BT2020)
_HD_WIDTH_PX, _SD_HEIGHT_PX = 1280, 576  # mpv's rule


def settle_tags(frame: av.VideoFrame) -> None:
    """Write a player's guess over tags that are missing or reserved, so that it outlives a change of size."""
    is_bt2020 = frame.color_trc in HDR_TRANSFERS or frame.colorspace in (Matrix.BT2020, Matrix.BT2020_CL)
    if is_bt2020 and frame.color_primaries not in CHROMATICITIES:
        frame.color_primaries = ColorPrimaries.BT2020
    if frame.colorspace in _MATRICES:
        return
    if frame.color_primaries == ColorPrimaries.BT2020:
        frame.colorspace = Matrix.BT2020
    elif frame.width >= _HD_WIDTH_PX or frame.height > _SD_HEIGHT_PX:
        frame.colorspace = Matrix.BT709
    else:
        frame.colorspace = Matrix.BT601


def has_unusual_matrix(frame: av.VideoFrame) -> bool:
    """Whether swscale would refuse it. Grey and RGB pictures use no matrix, whatever their tag."""
    if frame.colorspace in _SWSCALE_MATRICES or frame.colorspace not in _MATRICES:
        return False
    return not frame.format.is_rgb and len(frame.format.components) >= 3


def unreadable_coding(frame: av.VideoFrame) -> str | None:
    """The name of the frame's colour coding, if there is no way from it to RGB."""
    if not has_unusual_matrix(frame):
        return None
    matrix, transfer = frame.colorspace, frame.color_trc
    if matrix == Matrix.IPT:
        return "IPT (IPT-C2, as in Dolby Vision 5)"
    if matrix == Matrix.SMPTE2085:
        return "SMPTE 2085 (Y'D'zD'x)"
    if matrix == Matrix.ICTCP and transfer not in HDR_TRANSFERS:
        return "ICtCp with neither the PQ nor the HLG transfer"
    if matrix in (Matrix.CHROMA_DERIVED, Matrix.CHROMA_DERIVED_CL) and (
        frame.color_primaries not in CHROMATICITIES or frame.color_primaries == ColorPrimaries.SMPTE428
    ):
        return "a chroma-derived matrix with no RGB primaries to derive it from"
    if matrix in (Matrix.BT2020_CL, Matrix.CHROMA_DERIVED_CL) and transfer not in CURVES:
        return f"constant luminance (as in BT.2020-CL) with transfer {transfer}"
    return None


def check_colours(path: Path, frame: av.VideoFrame, time_s: float = 0.0) -> None:
    """Refuse a frame that could only be read in the wrong colours."""
    where = f"{path}, from {clock(time_s)}" if time_s else str(path)
    if dolby_vision.has_own_colours(frame):
        raise dolby_vision.refusal(where)
    if coding := unreadable_coding(frame):
        raise SceneActorsError(
            f"{where}: its colours are coded as {coding}, which cannot be converted. Give a BT.709 or HDR10 copy.\n"
            "If the film is an ordinary one with a wrong tag, this makes such a copy: "
            f"ffmpeg -i {shell_word(path.absolute())} -vf setparams=colorspace=bt709 copy.mkv"
        )
