// Fill the page.
function personCard(person) {
  const confidence = person.confidence === null ? "unnamed" : `${percent(person.confidence)} sure`;
  const about = el("span", {}, el("h3", {}, person.label), person.role && note(`as ${person.role}`),
    note(`#${person.id} · ${counted(person.shots, "shot")}`), note(confidence));
  return el(
    "article",
    { className: "card person", style: `border-top: 4px solid ${person.colour}` },
    el("div", { className: "with-face" }, picture(person.picture, "face large"), about),
    figures([["Face visible", length(person.screen_time)], ["In shot", length(person.time_in_shot)], ["In scene", length(person.time_in_scene)]]),
    nameForm(tracksOf.get(person.id), person.label, () => button("Tracks", () => showPerson(person))),
  );
}

function sceneCard(scene) {
  const chips = scene.people.map((id) => el("span", { className: "chip", style: `background: ${people.get(id).colour}` }, people.get(id).label));
  const when = note(` ${clock(scene.start)}–${clock(scene.end)} · ${counted(scene.shots.length, "shot")}`);
  const text = el("span", {}, el("b", {}, `Scene ${scene.id}`), when, el("span", { className: "chips" }, ...chips));
  return el("button", { className: "scene", onclick: () => seek(scene.start, true) }, picture(scene.keyframe, ""), text);
}

byId("totals").textContent = [
  clock(data.film.duration),
  `${data.film.width}×${data.film.height}`,
  counted(data.people.length, "person", "people"),
  counted(data.scenes.length, "scene"),
  counted(data.tracks.length, "track"),
].join(" · ");
byId("lanes").append(lane("Scenes", data.scenes, (scene) => (scene.id % 2 ? "#8b939f" : "#b9bfc8")));
paged(byId("lanes"), data.people, 20, (person) => lane(person.label, person.appearances, () => person.colour), drawLanes);
paged(byId("people-list"), data.people, 24, personCard);
paged(byId("review-list"), data.tracks.filter((track) => !track.corrected).sort((a, b) => a.margin - b.margin), 10, trackButton);
paged(byId("scene-list"), data.scenes, 48, sceneCard);
addEventListener("resize", () => (drawLanes(), showNow()));
tryNextSource();
showNow();
