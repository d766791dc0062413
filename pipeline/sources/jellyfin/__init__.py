"""Films, casts and portraits from a Jellyfin server's API. Requests and fields follow the source of version 12."""
