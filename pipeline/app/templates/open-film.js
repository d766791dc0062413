// The film that the page is on, kept up to date, and the answers that can be given about it.
let currentFilm = null;
const ANSWERS = { unknown: "Nobody in the cast", reject: "Not a face" }, BODY_ANSWERS = { unknown: "Somebody else", reject: "Not a person" };
const answersFor = (tracks) => (tracks.every((track) => track.isBody) ? BODY_ANSWERS : ANSWERS);

async function openFilm(id, signal) {
  if (currentFilm?.id === id) return currentFilm;
  const film = filmFrom(id, await ask(`films/${id}`));
  signal.throwIfAborted();
  return (currentFilm = film);
}

function filmFrom(id, data) {
  const film = new Film(data, (picture) => `api/films/${id}/pictures/${picture}`);
  const stillAt = (time) => `api/films/${id}/still?t=${Math.max(film.shotAt(time).start + 0.01, 4 * Math.floor(time / 4))}`;
  return Object.assign(film, { id, link: `#/film/${id}`, stillAt, photoOf: (name) => (film.data.photos.includes(name) ? photoUrl(id, name) : null) });
}

// The server's words about a film use its own numbers for people.
const inLibraryWords = (text) => text.replace(/Person \d+\b/g, (own) => currentFilm?.data.people.find((person) => person.ownLabel === own)?.label ?? own);

server.addEventListener("state", async () => {
  const film = currentFilm, stamp = server.stamps.result;
  if (!film || !stamp || film.isLoading || stamp === film.data.stamp) return;
  film.isLoading = true;
  const data = await ask(`films/${film.id}`).catch((error) => void ((film.data.stamp = stamp), showFault(error)));
  film.isLoading = false;
  if (!data) return;
  if (data.edition !== film.data.edition) { // processed again: every number and picture is new, also those in the address
    if (/\/person\/\d|track=/.test(location.hash)) replaceAddress(film.link);
    return location.reload();
  }
  forgetSaid(film, (said) => said.change <= data.applied_change);
  film.load(data);
});

server.addEventListener("undone", ({ detail }) => {
  if (detail.scope !== currentFilm?.id) return;
  forgetSaid(currentFilm, (said) => said.change === detail.number);
  currentFilm.changed();
});

function forgetSaid(film, test) {
  for (const map of [film.saidOfTracks, film.saidOfPeople]) map.forEach((said, id) => test(said) && map.delete(id));
}

// The page shows the answer at once. `person` is given if the tracks were all of theirs after the change `seen`.
async function answer(film, { tracks, person = null, seen = film.data.applied_change }, action, name = "") {
  const said = { label: name || (person && action === "reject" && "Hidden") || (answersFor(tracks)[action] ?? "Somebody new"), change: Infinity, isName: Boolean(name) }, { edition } = film.data;
  const ids = tracks.map((track) => track.id);
  ids.forEach((id) => (person && film.saidOfTracks.has(id) && !film.saidOfPeople.has(person.id)) || film.saidOfTracks.set(id, said));
  if (person) film.saidOfPeople.set(person.id, said);
  film.changed();
  const content = { edition, seen_change: seen, tracks: ids, is_whole_person: Boolean(person), action, name: film.data.people.find((each) => each.label === name)?.ownLabel ?? name };
  const reply = await save(film.id, () => ask(`films/${film.id}/answers`, content));
  said.change = reply?.change?.number ?? 0;
  if (said.change <= film.data.applied_change) forgetSaid(film, (each) => each === said), film.changed();
  return reply;
}

const photoUrl = (film, name) => `api/films/${film}/photo?name=${encodeURIComponent(name)}`;

// What to hold a face up against: the cast photo, or else that person's clearest face in the film.
function likenessOf(film, name) {
  const person = film.data.people.find((each) => each.label === name);
  if (film.data.photos.includes(name)) return { face: photoUrl(film.id, name), source: "Cast photo" };
  return person ? { face: film.pictureUrl(person.picture), source: "Elsewhere in the film" } : { source: "No photo" };
}

// The likeliest first; then listed actors whom nobody is yet; then the film's other people; then the library's.
function suggestionsFor(film, tracks, except) {
  const shares = new Map(), roles = new Map(film.data.cast.map((member) => [member.name, member.role]));
  for (const { name, probability } of tracks.flatMap((track) => track.candidates)) shares.set(name, (shares.get(name) ?? 0) + probability / tracks.length);
  const likely = [...shares].filter(([name, share]) => name && share >= 0.02).sort((a, b) => b[1] - a[1]).map(([name, share]) => [name, `${percent(share)} likely`]);
  const unseen = film.data.cast.filter((member) => member.status !== "seen").map((member) => [member.name, "in the cast, not yet found"]);
  const seen = film.data.people.filter((person) => film.saidOfPeople.get(person.id)?.isName ?? true).map((person) => [film.nameOf(person), `in ${counted(person.shots, "shot")}`]);
  return async (text) => {
    const own = [...likely, ...unseen, ...seen].filter(([name]) => name !== except && fits(text, name, roles.get(name))).slice(0, 40);
    const hinted = own.map(([name, hint]) => ({ name, role: roles.get(name), hint: joined(roles.get(name) && `as ${roles.get(name)}`, hint), ...likenessOf(film, name) }));
    return [...hinted, ...(await libraryNames(text)).filter((name) => name !== except).map((name) => ({ name, hint: "in your library" }))];
  };
}

function askNameFor(film, { tracks, person }, start) {
  const title = person ? `Who is ${film.nameOf(person)}?` : tracks.length === 1 ? "Who is this?" : `Who is in these ${tracks.length} tracks?`;
  const faces = (person ? [person.picture] : tracks.map(faceOf)).map(film.pictureUrl);
  const draftKey = `${film.id} ${person ? `person ${person.id}` : `track ${tracks[0].id}`}`;
  return askName({ title, faces, draftKey, start, suggest: suggestionsFor(film, tracks, person && film.nameOf(person)) });
}

async function nameThem(film, whom) {
  const name = await askNameFor(film, whom);
  return name && answer(film, whom, "name", name);
}

const wholePerson = (film, person) => ({ tracks: film.faceTracksOf(person.id), person, seen: film.data.applied_change });
