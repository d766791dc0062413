"""Finding films and casts as Kodi and Jellyfin keep them."""
