// The report only shows. Corrections are made in the app, where each is saved at once.
const [data, extras, views] = ["data", "extras", "views"].map((id) => JSON.parse(byId(id).textContent));
const film = new Film(data, (id) => `data:image/jpeg;base64,${extras.pictures[id] ?? views[id]}`);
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
