// Who is in view, and who else is in this scene. While the pointer or the keyboard is on it, no row moves or goes.
function nowPanel(film, player, { openTrack, openPerson }, signal) {
  const [title, where, list] = [el("h2", {}, "In this scene"), el("p", { className: "soft small", id: "now-scene" }), el("div", { id: "now-people" })];
  const nobody = note("No face was found here."), rows = new Map();
  const strangers = () => film.inViewAt(player.now).filter((track) => !track.person && !track.isBody);
  let shownKey = null;

  function open(personId) {
    const [only, ...more] = personId ? [film.nearestTrackOf(personId, player.now)] : strangers();
    if (more.length) openDetail(UNLISTED, el("div", { className: "grid dense" }, ...[only, ...more].map((track) => trackButton(film, track, openTrack))));
    else if (only) openTrack(only);
    else if (film.people.has(personId)) openPerson(film.people.get(personId));
  }

  function rowFor(personId) {
    const [face, name, role, state] = [picture(BLANK, "face"), el("b", {}), el("span", { className: "small" }), note("")];
    const steps = [["back", -1], ["on", 1]].map(([icon, step]) => {
      const next = () => neighbour(film.people.get(personId)?.appearances ?? [], player.now, step);
      return Object.assign(iconButton(icon, "", () => next() && player.seek(film.arrivalOf(personId, next()))), { icon, next });
    });
    const who = button(face, () => open(personId), "with-face bare");
    who.append(el("span", {}, name, role, state));
    const row = el("div", { className: "present" }, who, ...(personId ? steps : []));
    list.append(row);
    return rows.set(personId, { row, face, name, role, state, steps }).get(personId);
  }

  // Those in view, then unidentified faces as one row, then the rest of the shot's people and of the scene's.
  function wanted(shot, inView) {
    const people = [...new Set([...inView, ...film.tracksIn(shot)].map((track) => track.person).concat(film.sceneOf(shot).people))].filter(Boolean).map((id) => {
      const person = film.people.get(id), track = inView.find((each) => each.person === id), nearest = film.nearestTrackOf(id, player.now);
      const doubt = track && film.isDoubtful(track) && `${percent(track.probability)} sure`;
      const state = track ? joined(track.isBody ? "No face visible" : "In view", doubt) : nearest ? `${nearest.start > player.now ? "Later" : "Earlier"} in this shot` : "Elsewhere in the scene";
      return { id, label: track ? film.hedged(track) : film.nameOf(person), role: person.role, face: person.picture, state, isHere: Boolean(track), doubt };
    });
    const faces = player.video.paused ? strangers() : []; // fleeting faces would flicker past while it plays
    const others = faces.length ? [{ id: 0, label: UNLISTED, face: faceOf(faces[0]), state: counted(faces.length, "face"), isHere: true }] : [];
    return [...people.filter((each) => each.isHere), ...others, ...people.filter((each) => !each.isHere)];
  }

  function update() {
    const shot = film.shotAt(player.now), scene = film.sceneOf(shot), inView = film.inViewAt(player.now);
    const isHeld = list.matches(":has(:focus-visible)") || (list.matches(":hover") && matchMedia("(hover: hover)").matches) || Boolean(document.querySelector("dialog[open]"));
    for (const step of [...rows.values()].flatMap((each) => each.steps)) step.ariaDisabled = !step.next();
    const key = `${shot.id} ${player.video.paused} ${isHeld} ${inView.map((track) => track.id)}`;
    if (key === shownKey) return;
    shownKey = key;
    where.textContent = joined(`Scene ${scene.id}`, spanText(scene), shot.scale && `${shot.scale} shot`);
    const listed = wanted(shot, inView);
    for (const [id, { row, state }] of rows) {
      if (listed.some((each) => each.id === id)) continue;
      if (isHeld) {
        state.textContent = id ? "Not in this scene" : "None in view";
        row.classList.add("away");
      } else if (rows.delete(id)) row.remove();
    }
    for (const { id, label, role, face, state, isHere, doubt } of listed) {
      const parts = rows.get(id) ?? rowFor(id);
      if (parts.face.shown !== face) Object.assign(parts.face, { shown: face, src: film.pictureUrl(face) });
      [parts.name.textContent, parts.role.textContent, parts.state.textContent] = [label, role ? `as ${role}` : "", state];
      parts.row.classList.toggle("away", !isHere);
      parts.row.classList.toggle("doubtful", Boolean(doubt));
      parts.row.style.setProperty("--colour", film.colourOf(id));
      for (const step of id ? parts.steps : []) {
        step.show(step.icon, `${step.icon === "on" ? "Next" : "Previous"} appearance of ${film.nameOf(film.people.get(id))}`);
        step.ariaDisabled = !step.next();
      }
    }
    if (!isHeld && listed.some(({ id }, place) => list.children[place] !== rows.get(id).row)) list.append(...listed.map(({ id }) => rows.get(id).row));
    if (!isHeld) list.parentElement?.scrollTo(0, 0);
    nobody.hidden = listed.length > 0;
  }

  player.addEventListener("time", update);
  list.addEventListener("pointerleave", update);
  film.addEventListener("change", () => ((shownKey = null), update()), { signal });
  update();
  return el("aside", { className: "card", id: "now", ariaLabel: "In this scene" }, el("div", {}, title, where, list, nobody));
}
