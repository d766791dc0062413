// Boxes round the faces, each with a name that stays inside the player and clear of the others.
function boxAt(track, time) {
  const next = track.boxes.findIndex((box) => box[0] >= time);
  const after = track.boxes.at(next), before = next > 0 ? track.boxes[next - 1] : after;
  const share = after[0] > before[0] ? (time - before[0]) / (after[0] - before[0]) : 0;
  return [1, 2, 3, 4].map((i) => before[i] + share * (after[i] - before[i]));
}

function overlap(a, b) {
  const along = (from, size) => Math.max(0, Math.min(a[from] + a[size], b[from] + b[size]) - Math.max(a[from], b[from]));
  return along("x", "w") * along("y", "h");
}

// Of the places round a face: one that covers no other name, then one that touches the face, then least of other faces.
function placeFor(face, w, h, bounds, names, faces) {
  const columns = [face.x - 2, face.x + face.w - w + 2, face.x + (face.w - w) / 2];
  const rows = [face.y - h, face.y + face.h, face.y, face.y + face.h - h, ...[2, 3, 4].flatMap((n) => [face.y - n * h, face.y + face.h + (n - 1) * h])];
  const places = rows.flatMap((y) => columns.map((x) => ({ x: clamp(x, 0, bounds.w - w), y: clamp(y, 0, bounds.h - h), w, h })));
  const covered = (place, others) => others.reduce((sum, other) => sum + overlap(place, other), 0);
  const costs = places.map((place, order) => 1000 * covered(place, names) + 5 * covered(place, faces.filter((other) => other !== face)) + 8 * order + (order < 4 * columns.length ? 0 : w * h));
  return places[costs.indexOf(Math.min(...costs))];
}

function boxesLayer(film, onOpen) {
  const layer = el("div", { id: "overlay" }), drawn = new Map();

  // `aspect` is the picture's; `eyes` is how many pictures across and down the film's frame has and the player lacks.
  layer.draw = (time, marked, aspect, [across, down]) => {
    const isShown = (track) => track.id === marked || (track.isBody ? track.person || track.actor : !film.onBodies.has(track.id));
    const tracks = film.tracksAt(time).filter(isShown), bounds = { w: layer.clientWidth, h: layer.clientHeight };
    for (const [id, nodes] of drawn) {
      if (!tracks.some((track) => track.id === id) && drawn.delete(id)) nodes.forEach((node) => node.remove());
    }
    const width = Math.min(bounds.w, bounds.h * aspect), height = width / aspect;
    const xScale = (width * across) / film.info.width, yScale = (height * down) / film.info.height;
    const faces = tracks.map((track) => {
      const [x, y, w, h] = boxAt(track, time);
      return { x: (bounds.w - width) / 2 + x * xScale, y: (bounds.h - height) / 2 + y * yScale, w: w * xScale, h: h * yScale };
    });
    const names = [];
    layer.classList.toggle("has-mark", tracks.some((track) => track.id === marked));
    tracks.forEach((track, index) => {
      if (!drawn.has(track.id)) {
        const onclick = () => onOpen(film.tracks.get(track.id));
        drawn.set(track.id, ["box", "tag"].map((className) => el("div", { className, onclick, "data-track": track.id })));
        layer.append(...drawn.get(track.id));
      }
      const [box, tag] = drawn.get(track.id), face = faces[index], isMarked = track.id === marked;
      const name = track.person || track.actor || film.saidOfTracks.has(track.id) ? film.labelOf(track) + (film.isDoubtful(track) ? "?" : "") : "";
      const text = track.isBody ? joined(name || "This person", NO_FACE) : isMarked && !track.person ? "This face" : name;
      if (tag.textContent !== text) tag.textContent = text;
      for (const node of [box, tag]) {
        node.classList.toggle("marked", isMarked);
        node.classList.toggle("doubtful", film.isDoubtful(track));
        node.classList.toggle("body", Boolean(track.isBody));
        node.style.setProperty("--colour", film.colourOf(track.person));
      }
      Object.assign(box.style, { translate: `${face.x}px ${face.y}px`, width: `${face.w}px`, height: `${face.h}px` });
      if (!text) return;
      const others = faces.filter((_, other) => !tracks[other].isBody), place = placeFor(face, tag.offsetWidth + 1, tag.offsetHeight + 1, bounds, names, others);
      // On a small screen there may be no room for a name. The box's colour still says who it is.
      const hidesAFace = !isMarked && others.some((other) => other !== face && overlap(place, other) > (other.w * other.h) / 4);
      if (!hidesAFace) names.push(place);
      Object.assign(tag.style, { translate: `${place.x}px ${place.y}px`, visibility: hidesAFace ? "hidden" : "" });
    });
  };
  return layer;
}
