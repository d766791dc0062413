// Making changes and taking them back. A scope is one film's id, or null for the whole library.
let madeHere = [];
const forgetMade = (scope, number) => (madeHere = madeHere.filter((each) => each.scope !== scope || each.number !== number));

// `send` gives the server's reply. This gives it too, or null if the change could not be saved.
async function save(scope, send, verb = "Saved") {
  try {
    const reply = await inTurn(send), { change, spared } = reply;
    const lines = spared ? [`${counted(spared, "track")} that had just been given another answer kept it.`] : [], { warnings } = reply;
    if (!change) return toast("That was so already, and nothing changed.", { key: "change", lines, warnings }), reply;
    forgetMade(scope, change.number);
    if (!change.is_undone) madeHere.push({ scope, number: change.number });
    const action = { label: change.is_undone ? "Redo" : "Undo", run: () => undo(scope, change.number, change.is_undone) };
    toast(`${verb}: ${change.description}`, { key: "change", lines, warnings, action });
    return reply;
  } catch (error) {
    const isMoot = error.code === "overtaken";
    if (isMoot && verb !== "Saved") toast(error.message, { key: "change" });
    else toast(`Not saved. ${error.message}`, { isFault: true, action: !isMoot && { label: "Try again", run: () => save(scope, send, verb) } });
    return null;
  }
}

// With no number: this tab's own latest change, so that it never takes back another tab's by surprise.
async function undo(scope, number, isRedo = false) {
  const reply = await save(scope, () => {
    const change = number !== undefined ? number : madeHere.findLast((each) => each.scope === scope)?.number;
    if (change === undefined) throw Object.assign(new Error("This tab has nothing to undo. History lists every earlier change."), { code: "overtaken" });
    const sent = scope ? ask(`films/${scope}/undo`, { change, is_redo: isRedo }) : ask("changes", { action: isRedo ? "redo" : "undo", change });
    return sent.catch((error) => {
      if (error.code !== "overtaken" && error.code !== "gone") throw error;
      forgetMade(scope, change);
      throw Object.assign(new Error(`Change ${change} was ${isRedo ? "brought back" : "undone"} elsewhere already.`), { code: "overtaken" });
    });
  }, isRedo ? "Brought back" : "Undone");
  if (reply?.change.is_undone) server.dispatchEvent(new CustomEvent("undone", { detail: { scope, number: reply.change.number } }));
  return reply;
}

// It is refused if `person` is no longer as the page showed them.
const changeLibrary = (person, content) => save(null, () => ask("changes", { ...content, person: person.id, expects: [person.name, person.is_hidden] }));

// The second click of a double click would make the change again, or answer the next question.
const MAY_REPEAT = ":is(.watch, .reel, .labeller, .cast, #timeline) *, .more";
addEventListener("click", (event) => event.detail > 1 && event.target.closest("button")?.matches(`:not(${MAY_REPEAT})`) && event.stopPropagation(), { capture: true });
