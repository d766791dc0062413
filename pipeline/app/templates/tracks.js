// All of one person's tracks in a film, to find the ones that are somebody else and correct many at once.
function tracksPage(film, which, signal) {
  const kept = `picked ${film.id} ${film.data.edition} ${which}`, picked = new Set(JSON.parse(sessionStorage.getItem(kept))); // for Back and a reload
  const top = el("div", { className: "hero" }), grid = el("div", { className: "tiles small-tiles" }), bar = el("div", { className: "picked card row" });
  const order = el("select", { ariaLabel: "Order", onchange: fill }, el("option", {}, "Least sure first"), el("option", {}, "In order of time"));
  let id = which === "none" ? null : Number(which), tracks = [], lastPicked = null, isSaving = false;
  const sureness = (track) => (track.corrected ? 2 : track.actor || track.isBody || !track.person ? track.probability : track.person_probability ?? 1);
  const showFace = (track) => (location.hash = `${film.link}?track=${track.id}`);

  function tile(track) {
    const said = film.saidOfTracks.get(track.id), box = el("input", { type: "checkbox", checked: picked.has(track.id), ariaLabel: `Select the track at ${clock(track.start)}`, "data-key": `pick ${track.id}` });
    box.onclick = (event) => {
      const ends = [track.id, event.shiftKey && lastPicked ? lastPicked : track.id].map((each) => tracks.findIndex((other) => other.id === each)).filter((i) => i >= 0);
      tracks.slice(Math.min(...ends), Math.max(...ends) + 1).forEach((each) => picked[box.checked ? "add" : "delete"](each.id));
      lastPicked = track.id;
      showPicked();
    };
    const about = button(el("b", {}, clock(track.start)), () => openTrackIn(film, track, showFace), "bare", { title: "Why, and more", "data-key": `open ${track.id}` });
    about.append(note(said ? `→ ${said.label}` : doubtText(track) || "details"));
    const face = film.picture(faceOf(track), "");
    face.onclick = (event) => box.dispatchEvent(new MouseEvent("click", event));
    return el("div", { className: `tile ${said ? "answered" : ""}`, box, track }, face, box, about);
  }

  function showPicked() {
    for (const each of grid.querySelectorAll(".tile")) each.box.checked = picked.has(each.track.id);
    const whom = { tracks: tracks.filter((track) => picked.has(track.id)) }, person = film.people.get(id);
    sessionStorage.setItem(kept, JSON.stringify([...picked]));
    const then = (work) => async () => {
      if (isSaving) return;
      isSaving = true;
      if (await work().finally(() => (isSaving = false))) whom.tracks.forEach((track) => picked.delete(track.id)), showPicked();
    };
    refill(bar, el("b", {}, `${whom.tracks.length} selected`),
      button("Name…", then(() => nameThem(film, whom)), "primary"),
      person && isNamed(person) && button("Confirm", then(() => answer(film, whom, "name", person.name))),
      button("Split off as a new person", then(() => answer(film, whom, "split"))),
      ...Object.entries(answersFor(whom.tracks)).map(([action, text]) => button(text, then(() => answer(film, whom, action)))),
      button("Clear", () => (picked.clear(), showPicked()), "bare")).hidden = !whom.tracks.length;
  }

  function fill() {
    if (id && !film.people.has(id)) { // merged away: follow their tracks
      const heir = tracks.map((track) => film.tracks.get(track.id)?.person).find(Boolean);
      if (heir) replaceAddress(`${film.link}/person/${(id = heir)}`);
    }
    const person = film.people.get(id);
    tracks = [...film.tracksOf(id)].sort((a, b) => (order.selectedIndex ? 0 : Boolean(a.isBody) - Boolean(b.isBody) || sureness(a) - sureness(b)) || a.start - b.start);
    const buttons = person ? [
      button(isNamed(person) ? "Rename or merge" : "Name or merge", () => nameThem(film, wholePerson(film, person)), "primary", { "data-key": "name" }),
      isNamed(person) && button("Take the name away", () => answer(film, wholePerson(film, person), "unknown")),
      button("Hide in this film", () => answer(film, wholePerson(film, person), "reject"), "", { title: "For a poster, or something that is not a face" }),
    ] : [];
    const title = person ? film.nameOf(person) : id ? "This person is no longer in the film" : "Tracks that belong to nobody yet";
    const about = joined(person?.role && `as ${person.role}`, counted(tracks.length, "track"), person && `${timeSeen(person.screen_time, film.data)} on screen`);
    refill(top, person && film.picture(person.picture, "face"), el("div", {}, el("h2", {}, title), el("p", { className: "soft" }, about), el("div", { className: "row" }, ...buttons)));
    paged(grid, tracks, 120, tile);
    showPicked();
  }

  film.addEventListener("change", fill, { signal });
  fill();
  const all = button("Select all", () => (tracks.forEach((track) => picked.add(track.id)), showPicked()));
  return [top, el("div", { className: "row spread tools" }, note("A track is one face in one shot, or someone whose face does not show. Select any that are wrong; Shift selects a run."), el("div", { className: "row" }, order, all)), grid, bar];
}
