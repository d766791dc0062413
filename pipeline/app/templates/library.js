// A library's grids of faces and of films.
const calledBy = (person) => person.name ?? `Person ${person.id}`;
const nothing = (text) => el("p", { className: "empty" }, text);

function personTile(person) {
  const guess = !person.name && person.suggestions.length && el("span", { className: "guess small" }, `Maybe ${person.suggestions.join(" or ")}`);
  return el("a", { className: `tile ${isNamed(person) ? "" : "unnamed"}`, href: `#/person/${person.id}`, "data-key": person.id }, picture(person.face, ""),
    el("b", {}, calledBy(person)), note(joined(timeSeen(person.screen_time, person), counted(person.films, "film"))), guess);
}

function filmTile(film) {
  const who = joined(film.named.slice(0, 3).join(", ") + (film.named.length > 3 ? ` and ${film.named.length - 3} more` : ""), film.unnamed && `${film.unnamed} unnamed`);
  return el("a", { className: "scene", href: `#/film/${film.id}`, "data-key": film.id }, picture(`api/films/${film.id}/still?t=${film.duration_s * 0.4}&reach=15`, ""),
    el("span", {}, el("b", {}, film.title), el("div", {}, note(joined(clock(film.duration_s), who))), film.is_missing && el("span", { className: "badge missing" }, "File not found"),
      film.is_estimate && el("span", { className: "badge" }, "Quick pass")));
}

// A list that the server gives a page at a time. It is as long after Back, or after a change, as it was before.
async function fetchedList(container, path, draw, empty, signal) {
  const place = placeOf(location.hash);
  let items = [], hasMore = true, turn = 0;
  async function load(count, from = items) {
    const own = ++turn, loaded = [...from];
    do {
      const page = await ask(`${path}?skip=${loaded.length}`);
      loaded.push(...page.items);
      hasMore = page.has_more && page.items.length > 0;
    } while (hasMore && loaded.length < count);
    if (own !== turn || JSON.stringify([loaded, hasMore]) === container.shown) return;
    container.shown = JSON.stringify([(items = loaded), hasMore]);
    place.count = items.length;
    refill(container, ...items.map(draw), !items.length && nothing(empty), hasMore && button("Show more", () => load(0).catch(showFault), "more", { "data-key": "more" }));
  }
  server.addEventListener("library", () => load(items.length, []).catch(showFault), { signal });
  await load(place.count ?? 0);
  return container;
}

async function peoplePage(query, signal) {
  const kinds = { all: "Everyone", named: "Named", unnamed: "Unnamed", hidden: "Hidden" }, which = Object.keys(kinds).find((each) => each === query.get("show")) ?? "all";
  const tabs = Object.entries(kinds).map(([kind, text]) => el("a", { href: kind === "all" ? "#/" : `#/?show=${kind}`, ariaCurrent: kind === which ? "page" : null }, text));
  const heading = el("header", {}, el("div", {}, el("h1", {}, "People"), el("p", { className: "soft" }, "Longest seen first")), el("nav", { className: "tabs", ariaLabel: "Which people" }, ...tabs));
  if (which !== "hidden") return [heading, await fetchedList(el("div", { className: "tiles" }), `people/${which}`, personTile, "There is nobody here.", signal)];
  const list = el("div", { className: "history" });
  const row = (person) => el("div", { className: "card row spread" }, el("div", { className: "with-face" }, picture(person.face ?? BLANK, "face"), el("b", {}, calledBy(person))),
    button("Show again", () => changeLibrary({ ...person, is_hidden: true }, { action: "unname" })));
  const fill = async () => {
    const hidden = await ask("hidden");
    return refill(list, ...hidden.map(row), !hidden.length && nothing("Nobody is hidden."));
  };
  server.addEventListener("library", () => fill().catch(showFault), { signal });
  return [heading, await fill()];
}

async function filmsPage(signal) {
  return [el("header", {}, el("div", {}, el("h1", {}, "Films"), el("p", { className: "soft" }, "By title"))), await fetchedList(el("div", { className: "grid" }), "films", filmTile, "There are no films.", signal)];
}
