{% for name in ("common", "film", "boxes", "player", "now", "timeline", "why", "track", "lists") %}{% include name ~ ".js" %}
{% endfor %}
