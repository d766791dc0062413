// A film's page, in the report and in the app: the player, the timeline, the people, the close calls and the scenes.
// `actions` has openTrack, openPerson, and personButtons for each card.
function totalsText({ info, data }) {
  return joined(clock(info.duration), counted(data.people.length, "person", "people"), counted(data.scenes.length, "scene"));
}

function personCard(film, person, actions) {
  const about = el("span", {}, el("h3", {}, film.nameOf(person)), person.role && note(`as ${person.role}`),
    note(`In ${counted(person.shots, "shot")}`), note(isNamed(person) ? `${percent(person.confidence)} sure` : "unnamed"));
  return el(
    "article",
    { className: "card person", style: `--colour: ${film.colourOf(person.id)}` },
    el("div", { className: "with-face" }, film.picture(person.picture, "face large"), about),
    figures([["Face visible", timeSeen(person.screen_time, film.data)], ...(film.data.body_tracks.length ? [["In frame", timeSeen(person.time_in_frame, film.data)]] : []), ["In shot", timeSeen(person.time_in_shot, film.data)], ["In scene", timeSeen(person.time_in_scene, film.data)]]),
    el("div", { className: "row" }, ...actions.personButtons(person)),
  );
}

function sceneCard(film, scene, player) {
  const chips = scene.people.slice(0, 8).map((id) => el("span", { className: "chip", style: `background: ${film.colourOf(id)}` }, film.nameOf(film.people.get(id))));
  const when = note(` ${joined(spanText(scene), counted(scene.shots.length, "shot"))}`);
  const more = scene.people.length > 8 && note(`and ${scene.people.length - 8} more`);
  const text = el("span", {}, el("b", {}, `Scene ${scene.id}`), when, el("span", { className: "chips" }, ...chips, more));
  const onclick = () => (player.seek(scene.start), player.reveal());
  return el("button", { className: "scene", onclick, "data-key": `scene ${scene.id}` }, film.picture(scene.keyframe, ""), text);
}

function filmSections(film, player, actions, signal) {
  const warnings = el("ul", { className: "warnings" }), absent = el("div", { className: "absent" });
  const [people, scenes] = ["people-list", "scene-list"].map((id) => el("div", { className: "grid", id }));
  const doubts = el("div", { className: "grid", id: "review-list" });
  const doubtful = section("review", "Worth a look", "The least sure names, and then faces that came near to one. Open one to see why.", doubts);

  function fill() {
    const { data } = film;
    refill(warnings, ...data.warnings.map((text) => el("li", {}, text))).hidden = !data.warnings.length;
    paged(people, data.people, 24, (person) => personCard(film, person, actions));
    const unseen = [["not seen", "Not seen"], ["not measured", "Not looked for, for want of a photo"]].map(([status, heading]) => {
      const names = data.cast.filter((member) => member.status === status).map((member) => member.name);
      return names.length && el("p", { className: "soft" }, el("b", {}, `${heading}: `), names.join(", "));
    });
    const empty = data.tracks.length ? "No face showed clearly enough to be listed as a person." : "No faces were found.";
    refill(absent, !data.people.length && el("p", { className: "soft" }, empty), ...unseen);
    const guesses = data.tracks.filter((track) => track.actor && track.probability < 0.99).sort((a, b) => a.probability - b.probability);
    const close = [...guesses, ...data.tracks.filter(maybeOf).sort((a, b) => b.runner_up.probability - a.runner_up.probability)];
    paged(doubts, close, 12, (track) => trackButton(film, track, actions.openTrack));
    doubtful.hidden = !close.length;
    paged(scenes, data.scenes, 24, (scene) => sceneCard(film, scene, player));
  }

  film.addEventListener("change", fill, { signal });
  fill();
  player.node.append(nowPanel(film, player, actions, signal));
  const hasBodies = film.data.body_tracks.length > 0;
  const times = `Face visible is time with the face in view. ${hasBodies ? "In frame adds the time in the picture with no face to see. " : ""}` +
    "In shot and in scene are the whole length of the shots and scenes in which the face shows.";
  return [
    warnings,
    player.node,
    section("timeline", "Timeline", `When each face is visible${hasBodies ? " and, as a thin bar, when they are in the picture without it" : ""}. Click to go there, or use the arrow keys on a lane.`, timeline(film, player, signal)),
    section("people", "People", times, people, absent),
    doubtful,
    section("scenes", "Scenes", "Shots that share a look and a cast.", scenes),
  ];
}
