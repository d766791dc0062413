// What the app adds to a film's player: a sharp poster, the cast over the picture on pause, the keys, and the means to move a scene's start.
const MAX_ON_PAUSE = 8;

export function sharpenPoster(film, player) {
  const sharp = el("img", { alt: "", src: `api/films/${film.id}/poster?t=${player.posterTime}`, onload: () => player.cover.querySelector("img").replaceWith(sharp) });
}

export function castOnPause(film, player, openTrack, signal) {
  const strip = el("div", { id: "cast-on-pause" });
  let shown = null;

  function update() {
    const inView = player.video.paused && player.hasMoved ? film.inViewAt(player.now).filter((track) => track.person).slice(0, MAX_ON_PAUSE) : [];
    const rows = inView.map((track) => ({ track, person: film.people.get(track.person), name: film.hedged(track) }));
    const key = rows.map(({ track, name }) => track.id + name).join();
    if (key === shown) return;
    shown = key;
    refill(strip, ...rows.map(({ track, person, name }) => el("button", { type: "button", className: "with-face", onclick: () => openTrack(film.tracks.get(track.id)), "data-key": person.id },
      film.picture(person.picture, "face"), el("span", {}, el("b", {}, name), person.role && el("span", {}, person.role)))));
  }

  player.addEventListener("time", update);
  film.addEventListener("change", update, { signal });
  player.screen.append(strip);
}

export function watchKeys(film, player, signal) {
  const { video } = player, by = (seconds) => () => player.seek(player.now + seconds);
  const toShot = (step) => () => player.seek(neighbour(film.data.shots, player.now, step)?.start ?? player.now);
  const keys = [
    ["Space or K", "Play or pause", { " ": () => player.toggle(), k: () => player.toggle() }],
    ["← →", "Back or on 5 s", { arrowleft: by(-5), arrowright: by(5) }],
    ["J L", "The shot before or after", { j: toShot(-1), l: toShot(1) }],
    ["M", "Mute", { m: () => (video.muted = !video.muted) }],
    ["F", "Full screen", { f: () => player.toggleFullScreen() }],
    ["Ctrl Z", "Undo", {}],
    ["?", "This list", { "?": list }],
  ];
  function list() {
    openDetail("Keys", el("table", { className: "keys" }, ...keys.map(([key, what]) => el("tr", {}, el("td", {}, el("kbd", {}, key)), el("td", {}, what)))));
  }
  onKeys(signal, Object.assign({}, ...keys.map((each) => each[2])));
  player.fullButton.before(Object.assign(iconButton("keys", "Keys", list), { id: "keys-button" }));
}

export function sceneTools(film, player, signal) {
  const tools = el("div", { className: "row", id: "scene-tools" });
  const move = (text, old, now) => button(text, () => save(film.id, () => ask(`films/${film.id}/scenes`, { edition: film.data.edition, old, new: now })), "", { "data-key": text });
  let shown = null;

  function update() {
    const shot = film.shotAt(player.now), scene = film.sceneOf(shot), [first] = scene.shots, next = film.data.scenes[scene.id]?.shots[0];
    const key = `${shot.id} ${first} ${next} ${scene.id}`;
    if (key === shown) return;
    shown = key;
    refill(tools, note(`At the player's shot, from ${clock(shot.start)} in scene ${scene.id}:`),
      shot.id !== first && move("Start a new scene here", null, shot.id),
      shot.id !== first && first > 1 && move("Start this scene here instead", first, shot.id),
      shot.id !== first && next && move("Start the next scene here instead", next, shot.id),
      first > 1 && move("Join this scene to the one before", first, null));
  }

  player.addEventListener("time", update);
  film.addEventListener("change", update, { signal });
  update();
  return el("details", { className: "small", id: "fix-scenes" }, el("summary", {}, "Change where scenes start"), tools);
}
