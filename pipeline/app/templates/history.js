// Every change, from any tab or the command line, each of which can be taken back or brought back.
async function historyPage(scope, signal) {
  const list = el("div", { className: "history" });

  async function fill() {
    const changes = (await ask(scope ? `films/${scope}/history` : "history")).reverse();
    // A row that was typed has no number, so only the latest of its kind can be told from the others.
    const canChange = (change) => change.number || (!change.is_undone && change === changes.find((each) => !each.is_undone));
    const when = ({ date }) => (isNaN(new Date(date)) ? date : new Date(date).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" }));
    const row = (change) => el("div", { className: `card row spread ${change.is_undone ? "undone" : ""}` },
      el("div", { className: "with-face" }, change.face && picture(change.face, "face"), el("div", {}, el("b", {}, inLibraryWords(change.description)),
        el("div", {}, change.time !== undefined && el("a", { className: "small", href: `#/film/${scope}?t=${change.time}` }, `At ${clock(change.time)}`), " ",
          note(joined(change.number && `Change ${change.number}`, when(change), change.is_undone && "undone"))))),
      canChange(change) && button(change.is_undone ? "Redo" : "Undo", () => undo(scope, change.number, change.is_undone).then(fill), "", { "data-key": `change ${change.number}` }));
    if (changes.length) paged(list, changes, 50, row);
    else refill(list, el("p", { className: "empty" }, "Nothing has been changed yet."));
  }

  for (const part of scope ? ["corrections", "labels"] : ["library"]) server.addEventListener(part, () => fill().catch(showFault), { signal });
  await fill();
  const elsewhere = scope ? "These are this film's changes. The library's History has every film's." : "Every change, to the library or to one of its films.";
  return [!scope && el("h1", {}, "History"), setup.is_library && el("p", { className: "soft" }, elsewhere), list];
}
