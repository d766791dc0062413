// The report only shows. Corrections are made in the app, where each is saved at once.
function tracksFrom({ fields, rows }) {
  const named = (keys, values) => values && Object.fromEntries(keys.map((key, place) => [key, values[place]]));
  const candidate = (values) => named(fields.candidate, values);
  return rows.map(([views, candidates, rival, evidence, ...plain]) => (
    { ...named(fields.plain, plain), views, candidates: candidates.map(candidate), runner_up: candidate(rival), evidence: named(fields.evidence, evidence) }));
}

const [data, extras, smallFaces] = ["data", "extras", "faces"].map((id) => JSON.parse(byId(id).textContent));
data.tracks = tracksFrom(data.tracks);
const film = new Film(data, (id) => (id in extras.pictures ? `data:image/jpeg;base64,${extras.pictures[id]}` : `data:image/webp;base64,${smallFaces[id]}`));
const handOver = (text) => el("div", { className: "hand-over" }, el("p", { className: "soft small" }, text), commandBox(serveCommand()));

function openTrack(track) {
  showTrack(film, track, () => (player.showFace(track), player.reveal()), handOver("To correct it, open this film in the app:"));
}

function openPerson(person) {
  const tracks = film.tracksOf(person.id);
  openDetail(`${person.label}: ${counted(tracks.length, "track")}`, paged(el("div", { className: "grid dense" }), tracks, 40, (track) => trackButton(film, track, openTrack)));
}

const player = new Player(film, openTrack);
const personButtons = (person) => [button("Tracks", () => openPerson(person), "", { ariaLabel: `Tracks of ${person.label}` })];
byId("totals").textContent = totalsText(film);
document.querySelector("main").append(...filmSections(film, player, { openTrack, openPerson, personButtons }));
document.querySelector("footer").append(handOver("To name people, correct mistakes or play any format, open this film in the app:"), `Made with ${data.models.join(" and ")}.`);
playFromFile(player, extras);
