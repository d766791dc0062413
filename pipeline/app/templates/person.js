// One person across the whole library: their scenes, and the changes that reach every film.
// One film at a time, so that the first does not wait for the others.
let lastAsked = Promise.resolve();
const appearancesIn = (film) => (lastAsked = lastAsked.catch(() => {}).then(() => ask(`films/${film.id}/appearances?${film.numbers.map((number) => `person=${number}`).join("&")}`)));
const choiceFace = (choice) => (choice.photo ? { face: photoUrl(choice.photo.film, choice.photo.name), source: "Cast photo" } : { face: choice.face, source: choice.face ? "In your library" : "Listed in the cast" });

function askNameInLibrary(person, isMerge = false, start = undefined) {
  const card = (other) => ({ name: other.name ?? other.id, face: other.face, hint: joined(other.name && other.id, timeSeen(other.screen_time, other), counted(other.films, "film")), id: other.id });
  async function suggest(text) {
    const offered = person.choices.map((choice) => ({ name: choice.name, hint: "suggested", ...choiceFace(choice) })).filter((each) => fits(text, each.name));
    const others = text.trim() ? (await ask(`search?q=${encodeURIComponent(text)}`)).people : (await ask(`people/${isMerge ? "all" : "named"}`)).items;
    const listed = (isMerge ? [] : await libraryNames(text)).map((name) => ({ name, hint: "in a film's cast" }));
    return [...offered, ...others.map(card), ...listed].filter((each) => each.id !== person.id && (each.id || each.name !== person.name));
  }
  const words = isMerge ? { title: `Merge ${calledBy(person)} with…`, verb: "Merge", mustChoose: true, about: "Choose a face, or search by name or id." } : { title: "Who is this?", about: "The name goes with the face to every film. Giving someone else's name merges the two." };
  return askName({ faces: [person.face], draftKey: person.id, start, suggest, ...words });
}

async function personPage(id, signal) {
  const top = el("div", { className: "hero" }), films = el("div", {}), alike = el("div", {}), player = (await loadModule("reel")).reel(signal);
  let shown = null;

  function filmSection(person, film, clips) {
    const grid = paged(el("div", { className: "grid dense" }), clips, 10, (clip) => player.tile(clip, `Scene ${clip.scene}`, [spanText(clip)]));
    const split = person.seen_in.length > 1 && button("Somebody else", () => changeLibrary(person, { action: "split", film: film.id }), "", { title: "Split this film's person off from the others" });
    return el("div", { className: "in-film" }, el("div", { className: "row spread" },
      el("h2", {}, el("a", { href: `#/film/${film.id}?t=0` }, film.title), " ", note(joined(film.role && `as ${film.role}`, timeSeen(film.screen_time, film)))),
      el("div", { className: "row" }, el("a", { className: "button", href: `#/film/${film.id}/person/${film.numbers[0]}` }, "Correct"), split)), grid);
  }

  async function fill() {
    const person = await ask(`person/${id}`), title = el("h1", {}, calledBy(person));
    if (JSON.stringify(person) === shown) return;
    shown = JSON.stringify(person);
    const change = (action) => () => changeLibrary(person, { action });
    async function give(name) {
      if (!name) return;
      title.textContent = name;
      if (!(await changeLibrary(person, { action: "name", name }))?.change) title.textContent = calledBy(person);
    }
    const buttons = person.is_hidden ? [button("Show again", change("unname"), "primary")] : [
      person.films && button("Play their scenes", () => player.play(0), person.name ? "primary" : ""),
      person.films && el("a", { className: "button", href: `#/search?q=${person.id}` }, "Find shots"),
      button(person.name ? "Rename" : "Name", async () => give(await askNameInLibrary(person)), person.name ? "" : "primary", { "data-key": "name" }),
      ...person.choices.map((choice) => button(`It is ${choice.name}`, () => give(choice.name))),
      button("Merge…", async () => give(await askNameInLibrary(person, true))),
      person.name && button("Take the name away", change("unname")),
      button("Hide", change("hide"), "", { title: "In every film: for a poster, a presenter or a passer-by" }),
    ];
    const about = person.is_hidden ? "Hidden in every film" : person.films ? `${timeSeen(person.screen_time, person)} on screen, in ${counted(person.films, "film")}` : "In none of these films";
    refill(top, person.face && picture(person.face, "face"), el("div", {}, title, el("p", { className: "soft" }, about), el("div", { className: "row" }, ...buttons)));
    const clips = person.seen_in.map((film) => film.scenes.map(([scene, start, end]) => ({ film: film.id, title: film.title, scene, start, end })));
    player.list(clips.flat());
    paged(films, person.seen_in, 20, (film) => filmSection(person, film, clips[person.seen_in.indexOf(film)]));
    const merge = (other) => el("div", {}, personTile(other), button("Same person", () => changeLibrary(person, { action: "name", name: other.id }), "", { ariaLabel: `Merge with ${calledBy(other)}` }));
    refill(alike, person.alike.length && section("alike", "May be the same person", null, el("div", { className: "tiles" }, ...person.alike.map(merge))));
  }

  server.addEventListener("library", () => fill().catch((error) => error.code === "gone" ? refill(films, nothing(error.message)) : showFault(error)), { signal });
  await fill();
  return [top, player.node, films, alike];
}
