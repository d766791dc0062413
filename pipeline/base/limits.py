"""Stated limits, well above real use. Input past one is refused before any long work."""

MAX_FRAME_PIXELS = 8192 * 4608
MAX_PHOTO_PIXELS = 150_000_000
MAX_FACES_IN_FRAME = 500
MAX_TRACKLETS = 200_000  # in one film. Each is a face in one segment, of about four seconds at most
MAX_CAST_SIZE = 2_000
MAX_CAST_PHOTOS = 20_000
MAX_TEXT_FILE_BYTES = 20_000_000
MAX_NAME_LETTERS = 200  # typed in the app
