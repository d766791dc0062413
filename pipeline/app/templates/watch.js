// A film's heading and tabs, and its first page: the report's, with the means to correct it.
function filmHeading(film, signal) {
  const heading = el("header", {});
  function fill() {
    const open = film.data.questions.filter((each) => !each.tracks.every((id) => film.saidOfTracks.has(id))).length;
    const here = location.hash.split("?")[0].replace(/^#?\/?$/, film.link);
    const tabs = [["", "Watch"], ["/shots", "Shots"], ["/review", "Review", open], ["/label", "Label"], ["/history", "History"]].map(([path, text, count]) =>
      el("a", { href: film.link + path, ariaCurrent: here === film.link + path ? "page" : null, "data-key": text }, text, count && el("span", { className: "count" }, count.toLocaleString("en"))));
    refill(heading, el("div", {}, el("h1", {}, film.data.title), el("p", { className: "soft", id: "totals" }, totalsText(film))), el("nav", { className: "tabs", ariaLabel: "This film" }, ...tabs));
  }
  film.addEventListener("change", fill, { signal });
  fill();
  return heading;
}

function openTrackIn(film, track, showFace) {
  const whom = { tracks: [track] }, then = (work) => () => (detail.close(), work());
  const buttons = [
    track.actor && !track.corrected && button(`Yes, it is ${track.actor}`, then(() => answer(film, whom, "name", track.actor)), "primary"),
    button("Name this track…", then(() => nameThem(film, whom))),
    ...Object.entries(answersFor([track])).map(([action, text]) => button(text, then(() => answer(film, whom, action)))),
    track.person && el("a", { className: "button", href: `${film.link}/person/${track.person}` }, "All their tracks"),
  ];
  showTrack(film, track, showFace, el("div", { className: "row" }, ...buttons));
}

function playerFor(film, signal) {
  const openTrack = (track) => openTrackIn(film, track, () => (player.showFace(track), player.reveal()));
  const player = Object.assign(new Player(film, openTrack, signal), { openTrack });
  playFromServer(player, signal);
  return player;
}

async function watchPage(film, query, signal) {
  const { castOnPause, sceneTools, sharpenPoster, watchKeys } = await loadModule("watching");
  signal.throwIfAborted();
  const player = playerFor(film, signal), track = film.tracks.get(Number(query.get("track")));
  const tracksLink = (person) => `${film.link}/person/${person.id}`;
  const personButtons = (person) => [
    button(isNamed(person) ? "Rename" : "Name", () => nameThem(film, wholePerson(film, person)), isNamed(person) ? "" : "primary",
      { ariaLabel: `${isNamed(person) ? "Rename" : "Name"} ${film.nameOf(person)}`, "data-key": `name ${person.id}` }),
    el("a", { className: "button", href: tracksLink(person), ariaLabel: `Correct ${film.nameOf(person)}` }, "Correct"),
    film.data.library_ids[person.id] && el("a", { className: "button", href: `#/person/${film.data.library_ids[person.id]}` }, "All films"),
  ];
  const openPerson = (person) => {
    const list = paged(el("div", { className: "grid dense" }), film.tracksOf(person.id), 40, (each) => trackButton(film, each, player.openTrack));
    openDetail(film.nameOf(person), el("div", { className: "row views" }, ...personButtons(person)), list);
  };
  if (track) player.showFace(track);
  else player.seek(Number(query.get("t")) || 0);
  if (!player.hasMoved) sharpenPoster(film, player);
  const sections = filmSections(film, player, { openTrack: player.openTrack, openPerson, personButtons }, signal);
  const unlisted = film.tracksOf(null).length && el("p", { className: "absent" }, el("a", { href: `${film.link}/person/none` }, "Faces that belong to nobody yet"));
  if (unlisted) sections.find((each) => each.id === "people").append(unlisted);
  // The address keeps the place, for Back and for a reload.
  const keepPlace = () => player.marked || !player.hasMoved || replaceAddress(`${film.link}?t=${player.now.toFixed(3)}`), timer = setInterval(keepPlace, 1000);
  signal.addEventListener("abort", () => clearInterval(timer));
  addEventListener("click", keepPlace, { signal, capture: true });
  watchKeys(film, player, signal);
  castOnPause(film, player, player.openTrack, signal);
  sections.splice(sections.indexOf(player.node) + 1, 0, sceneTools(film, player, signal));
  return sections;
}
