// What a search finds: people, films, and the scenes and shots of those who were asked for.
import { shotFinder } from "./shots.js";

function shared(film) {
  const tile = ([id, start, end]) => el("a", { className: "scene", href: `#/film/${film.id}?t=${start}` }, picture(`api/films/${film.id}/still?t=${(start + end) / 2}&reach=${(end - start) / 2 - 0.01}`, ""),
    el("span", {}, el("b", {}, `Scene ${id} `), note(spanText({ start, end }))));
  return el("div", { className: "in-film" }, el("h3", {}, el("a", { href: `#/film/${film.id}` }, film.title)),
    film.scenes.length ? paged(el("div", { className: "grid dense" }), film.scenes, 10, tile) : note("They are in this film, but never in one scene."));
}

function sections({ people, films, together, listed_in: listing, corrected }, text) {
  const tiles = (cards) => el("div", { className: "tiles" }, ...cards.map(personTile));
  const sceneCount = together?.films.reduce((sum, film) => sum + film.scenes.length, 0);
  const about = together?.films.length ? `${counted(sceneCount, "scene")} in ${counted(together.films.length, "film")}` : "No such film has them all.";
  const found = [
    people.length && section("found-people", "People", null, tiles(people)),
    films.length && section("found-films", "Films", null, paged(el("div", { className: "grid" }), films, 24, filmTile)),
    listing.length && section("listed-in", "In the cast list", "These films list someone like that, whose face has not been named there.", paged(el("div", { className: "grid" }), listing, 8, filmTile)),
    together && (together.films.length || !(people.length || films.length)) && section("together", together.people.length > 1 ? "Together" : "Scenes", about, tiles(together.people), paged(el("div", {}), together.films, 8, shared)),
  ];
  return found.some(Boolean) ? [corrected && el("p", { className: "soft" }, `Showing “${corrected}”.`), ...found] : [nothing(`Nobody and no film fits “${text}”.`)];
}

export async function searchPage(text, signal) {
  const results = el("div", { className: "found-all" }), shots = section("found-shots", "Shots", null);
  let found = null, finder = null;

  async function fill() {
    const now = await ask(`search?q=${encodeURIComponent(text)}`);
    if (JSON.stringify(now) === JSON.stringify(found)) return;
    refill(results, ...sections((found = now), text));
    shots.hidden = !found.asked;
    if (found.asked && finder) finder.find();
    else if (found.asked) shots.append((finder = shotFinder(() => found.asked ?? { people: [] }, signal)));
  }

  server.addEventListener("library", () => fill().catch(showFault), { signal });
  await fill();
  return [el("h1", { className: "unseen" }, `Search: ${text}`), results, shots];
}
