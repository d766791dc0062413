// The player, its boxes, and who is in this scene. `now` moves on a click even where the film cannot play.
const player = byId("player");
const sources = [...data.sources];
let now = data.film.start, shownKey = null;

function tryNextSource() {
  const failed = !sources.length;
  if (!failed) player.src = sources.shift();
  player.hidden = byId("overlay").hidden = failed;
  byId("no-player").hidden = !failed;
}

function seek(time, reveal = false) {
  now = time;
  if (player.readyState) player.currentTime = time;
  if (reveal) byId("stage").scrollIntoView({ behavior: "smooth", block: "center" });
  showNow();
}

function boxAt(track, time) {
  const next = track.boxes.findIndex((box) => box[0] >= time);
  const after = track.boxes.at(next), before = next > 0 ? track.boxes[next - 1] : after;
  const share = after[0] > before[0] ? (time - before[0]) / (after[0] - before[0]) : 0;
  return [1, 2, 3, 4].map((i) => before[i] + share * (after[i] - before[i]));
}

function drawBoxes(tracks) {
  const { pen, width, height } = surface(byId("overlay"));
  const scale = Math.min(width / data.film.width, height / data.film.height);
  pen.translate((width - scale * data.film.width) / 2, (height - scale * data.film.height) / 2);
  pen.font = "600 12px system-ui, sans-serif";
  pen.lineWidth = 2;
  for (const track of tracks) {
    const [left, top, boxWidth, boxHeight] = boxAt(track, now).map((value) => value * scale);
    pen.strokeStyle = pen.fillStyle = colourOf(track);
    pen.strokeRect(left, top, boxWidth, boxHeight);
    if (track.person === null) continue;
    const labelTop = Math.max(0, top - 18);
    pen.fillRect(left - 1, labelTop, pen.measureText(labelOf(track)).width + 10, 18);
    pen.fillStyle = "#111";
    pen.fillText(labelOf(track), left + 4, labelTop + 13);
  }
}

function showNow() {
  const time = now + 0.001; // stored times are rounded to the millisecond
  const showing = data.tracks.filter((track) => track.start <= time && time < track.end);
  const scene = data.scenes.findLast((each) => each.start <= time) ?? data.scenes[0];
  drawBoxes(showing);
  movePlayhead();
  const key = [scene.id, ...showing.map((track) => track.id)].join();
  if (key === shownKey) return;
  shownKey = key;
  byId("now-scene").textContent = `Scene ${scene.id} · ${clock(scene.start)}–${clock(scene.end)}`;
  const entries = scene.people.map((id) => {
    const person = people.get(id), track = showing.find((each) => each.person === id);
    const open = () => (track ? showTrack(track) : showPerson(person));
    const state = [person.role, track && "on screen"].filter(Boolean).join(" · ");
    const text = el("span", {}, el("b", {}, person.label), note(state));
    return el("button", { className: `with-face ${track ? "" : "away"}`, onclick: open }, picture(person.picture, "face"), text);
  });
  byId("now-people").replaceChildren(...(entries.length ? entries : [note("Nobody was recognised.")]));
}

function followPlayer() {
  now = player.currentTime;
  showNow();
  if (!player.paused) requestAnimationFrame(followPlayer);
}

player.onerror = tryNextSource;
player.onloadedmetadata = () => (player.videoWidth ? seek(now) : tryNextSource()); // sound alone is no use
player.onplay = player.onseeked = followPlayer;
byId("pick-film").onchange = (event) => {
  sources.push(URL.createObjectURL(event.target.files[0]));
  tryNextSource();
};
