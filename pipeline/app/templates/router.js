// The address says which page is shown, so Back, Forward and a reload all work.
const main = document.querySelector("main"), places = new Map();
let leaving = new AbortController(), shownAddress = null, routed = null;

function placeOf(address) {
  if (!places.has(address)) places.set(address, {});
  return places.get(address);
}

function replaceAddress(address) {
  if (location.hash === shownAddress) history.replaceState(null, "", (shownAddress = address));
}

async function pageFor([first, id, tab, person], query, signal) {
  if (first === "film" || !setup.is_library) {
    const film = await openFilm(setup.is_library ? id : "film", signal);
    if (signal.aborted) return [];
    const pages = {
      person: () => tracksPage(film, person, signal),
      shots: async () => (await loadModule("shots")).filmShotsPage(film, signal),
      review: () => filmQueuePage(film, signal),
      label: () => labellingPage(film, query, signal),
      history: () => historyPage(film.id, signal),
    };
    if (tab !== "label") onKeys(signal, { "ctrl+z": () => undo(film.id) });
    const heading = filmHeading(film, signal);
    return [heading, ...(await Promise.resolve(Object.hasOwn(pages, tab) ? pages[tab]() : watchPage(film, query, signal)).catch((error) => [nothing(error.message)]))];
  }
  currentFilm = null;
  onKeys(signal, { "ctrl+z": () => undo(null) });
  if (first === "person") return personPage(id, signal);
  if (first === "search") return (await loadModule("search")).searchPage(query.get("q") ?? "", signal);
  if (first === "activity" && setup.is_watched) return (await loadModule("activity")).activityPage(signal);
  if (first === "films") return filmsPage(signal);
  if (first === "review") return libraryQueuePage(signal);
  return first === "history" ? historyPage(null, signal) : peoplePage(query, signal);
}

async function route() {
  if (shownAddress !== null) placeOf(shownAddress).scroll = scrollY;
  leaving.abort();
  nameBox?.leave();
  detail.close();
  const { signal } = (leaving = new AbortController()), address = (shownAddress = location.hash);
  const [path, search] = address.slice(2).split("?"), parts = path.split("/").map(encodeURIComponent), query = new URLSearchParams(search);
  if (setup.is_library) {
    const place = { film: "films", person: "", search: "none" }[parts[0]] ?? parts[0];
    for (const link of byId("places").children) link.ariaCurrent = link.hash === `#/${place}` ? "page" : null;
    if (byId("search").value.trim() !== (query.get("q") ?? "")) byId("search").value = query.get("q") ?? "";
  }
  main.ariaBusy = true;
  const content = await pageFor(parts, query, signal).catch((error) => [nothing(error.message)]);
  if (signal.aborted) return;
  refill(main, ...content).ariaBusy = false;
  document.title = `${main.querySelector("h1")?.textContent ?? setup.name} · scene-actors`;
  if (document.activeElement.id !== "search") main.focus({ preventScroll: true });
  scrollTo(0, query.has("track") ? 0 : placeOf(address).scroll ?? 0);
  server.dispatchEvent(new Event("wake"));
}

// A search is one step in the history, however many letters it takes.
function search() {
  const text = byId("search").value.trim(), address = text ? `#/search?${new URLSearchParams({ q: text })}` : "#/";
  if (address === location.hash) return;
  history[location.hash.startsWith("#/search") ? "replaceState" : "pushState"](null, "", address);
  return (routed = route());
}

if (setup.is_library) {
  let timer;
  byId("search").oninput = () => (clearTimeout(timer), (timer = setTimeout(search, 150)));
  // Enter searches at once, and goes on to the first thing that was found.
  byId("search").onkeydown = async (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    clearTimeout(timer);
    await search();
    await routed;
    (main.querySelector(".found-all a") ?? main).focus();
  };
  addEventListener("hashchange", () => clearTimeout(timer));
}
if (setup.is_watched && !setup.has_films && !location.hash) history.replaceState(null, "", "#/activity");
history.scrollRestoration = "manual";
addEventListener("hashchange", route);
route();
keepInStep();
