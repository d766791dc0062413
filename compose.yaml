# See docs/server.md.
services:
  scene-actors:
    build: .
    command: serve /results --watch --host 0.0.0.0 --port 8437 --no-browser --allow-host ${NAS:-nas.local}
    user: ${PUID:-1000}:${PGID:-1000}
    ports:
      - "8437:8437"
    volumes:
      - ${LIBRARY:?set LIBRARY to the folder of films}:/library:ro
      - ${RESULTS:-results}:/results
      - models:/models
    init: true
    restart: unless-stopped
    stop_grace_period: 30s
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

volumes:
  results:
  models:
