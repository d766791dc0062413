// Who is in this shot and scene. Its rows are kept and changed in place, so that playing never takes the focus away.
function nowPanel(film, player, { openTrack, openPerson }, signal) {
  const [title, where, list] = [el("h3", {}, "In this scene"), el("p", { className: "soft small", id: "now-scene" }), el("div", { id: "now-people" })];
  const nobody = note("No face was found here."), rows = new Map();
  let shownKey = null;

  function rowFor(key, personId, trackId) {
    const [face, name, role, state] = [picture(BLANK, "face"), el("b", {}), el("span", { className: "small" }), note("")];
    const open = () => {
      const track = personId ? [...film.tracksAt(player.now), ...film.tracksIn(film.shotAt(player.now))].find((each) => each.person === personId) : film.tracks.get(trackId);
      if (track) openTrack(track);
      else if (film.people.has(personId)) openPerson(film.people.get(personId));
    };
    const steps = [["back", -1], ["on", 1]].map(([icon, step]) => {
      const next = () => neighbour(film.people.get(personId)?.appearances ?? [], player.now, step);
      return Object.assign(iconButton(icon, "", () => next() && player.seek(next().start)), { icon, next });
    });
    const who = button(face, open, "with-face bare");
    who.append(el("span", {}, name, role, state));
    const row = el("div", { className: "present" }, who, ...(personId ? steps : []));
    list.append(row);
    return rows.set(key, { row, face, name, role, state, steps }).get(key);
  }

  function update() {
    const shot = film.shotAt(player.now), scene = film.sceneOf(shot), tracks = film.tracksIn(shot);
    for (const step of [...rows.values()].flatMap((each) => each.steps)) step.ariaDisabled = !step.next();
    const bodies = film.tracksAt(player.now).filter((track) => track.isBody);
    const key = `${shot.id} ${player.video.paused} ${bodies.map((body) => body.id)}`;
    if (key === shownKey) return;
    shownKey = key;
    where.textContent = joined(`Scene ${scene.id}`, spanText(scene), `shot ${shot.id}`, shot.scale?.replace("-", "\u2011"));
    const wanted = [...new Set([...scene.people, ...bodies.map((body) => body.person).filter(Boolean)])].map((id) => film.people.get(id)).map((person) => (
      { key: `person ${person.id}`, person, label: film.nameOf(person), face: person.picture, isHere: tracks.some((track) => track.person === person.id) }));
    // Fleeting faces would flicker past while it plays.
    const unlisted = player.video.paused ? tracks.filter((track) => !track.person && (track.isBody ? bodies.includes(track) : !film.onBodies.has(track.id))).slice(0, 6) : [];
    wanted.push(...unlisted.map((track) => ({ key: `track ${track.id}`, track, label: film.labelOf(track), face: faceOf(track), isHere: true })));
    for (const [key, { row, state }] of rows) {
      if (wanted.some((each) => each.key === key)) continue;
      if (row.contains(document.activeElement) || document.querySelector("dialog[open]")) {
        state.textContent = "Not in this scene";
        row.classList.add("away");
      } else if (rows.delete(key)) row.remove();
    }
    for (const { key, person, track, label, face, isHere } of wanted) {
      const parts = rows.get(key) ?? rowFor(key, person?.id, track?.id);
      if (parts.face.shown !== face) Object.assign(parts.face, { shown: face, src: film.pictureUrl(face) });
      parts.name.textContent = label;
      parts.role.textContent = person?.role ? `as ${person.role}` : "";
      const isFaceless = person ? isHere && (!shot.people.includes(person.id) || bodies.some((body) => body.person === person.id)) : track.isBody;
      parts.state.textContent = isFaceless ? `In this shot, ${NO_FACE}` : isHere ? "In this shot" : "Elsewhere in the scene";
      parts.row.classList.toggle("away", !isHere);
      parts.row.style.setProperty("--colour", film.colourOf(person?.id));
      if (player.video.paused && !list.matches(":hover")) parts.row.style.order = !person ? 1 : isHere ? 0 : 2;
      for (const step of parts.steps) {
        step.show(step.icon, `${step.icon === "on" ? "Next" : "Previous"} appearance of ${label}`);
        step.ariaDisabled = !step.next();
      }
    }
    nobody.hidden = wanted.length > 0;
  }

  player.addEventListener("time", update);
  film.addEventListener("change", () => ((shownKey = null), update()), { signal });
  update();
  return el("aside", { className: "card", id: "now" }, el("div", {}, title, where, list, nobody));
}
