FROM debian:bookworm-slim

RUN apt-get update \
 && apt-get install --yes --no-install-recommends ca-certificates libgl1 libglib2.0-0 python3-venv \
 && rm -rf /var/lib/apt/lists/*

COPY . /source
RUN python3 -m venv /opt/scene-actors \
 && /opt/scene-actors/bin/pip install --no-cache-dir --constraint /source/constraints.txt /source \
 && rm -rf /source

# A new volume takes these permissions, so `user:` in the compose file can be whoever may read the library.
RUN useradd --uid 1000 --no-create-home viewer && install -d -m 1777 /results /models

ENV PATH=/opt/scene-actors/bin:$PATH SCENE_ACTORS_CACHE=/models HOME=/tmp
USER 1000:1000
VOLUME /results /models
EXPOSE 8437
HEALTHCHECK --start-period=2m \
  CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8437); c.request('GET', '/health'); exit(c.getresponse().status != 200)"]
ENTRYPOINT ["scene-actors"]
CMD ["serve", "/results", "--watch", "--host", "0.0.0.0", "--port", "8437", "--no-browser"]
