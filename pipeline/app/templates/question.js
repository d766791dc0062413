// The card that both review queues show: the face in doubt, beside whom it may be.
// Each of `choices` is {name, face, source, hint, run}, and each of `others` is [key's label, text, run].
function questionCard({ title, about, faces, choices, others }) {
  const [main, ...rest] = faces;
  const subject = el("figure", { className: "subject" }, picture(main, "portrait"), el("div", { className: "row" }, ...rest.slice(0, 4).map((src) => picture(src, "face"))));
  const offered = choices.map((choice, index) => {
    const node = keyButton(String(index + 1), el("span", {}, el("b", {}, choice.name), note(joined(choice.source, choice.hint))), choice.run, "choice");
    node.prepend(choice.face ? picture(choice.face, "portrait") : el("span", { className: "portrait initial" }, [...choice.name][0]));
    return node;
  });
  return [
    el("h2", { id: "question" }, title),
    el("p", { className: "soft" }, about),
    el("div", { className: "compare" }, subject, ...offered),
    el("div", { className: "row" }, ...others.filter(Boolean).map(([key, text, run, className]) => keyButton(key, text, run, className))),
  ];
}

// The keys press the card's own buttons, so the two cannot disagree. A name that is typed with no box open must not be
// taken for answers: after a letter that does nothing, or one that comes before the card, none counts until a pause.
const TYPING_PAUSE_MS = 700;

function onQuestionKeys(card, signal, more = {}) {
  let deafUntil = 0;
  const press = (key) => (event) => {
    const node = card.querySelector(`[data-key="key ${key}"]`);
    if (node && !card.inert && event.timeStamp > deafUntil) return node.click();
    deafUntil = event.timeStamp + TYPING_PAUSE_MS;
    toast(card.inert ? "The next face was not there yet, so those keys did nothing." : "Those keys did nothing. To type a name, press T first.", { key: "keys" });
  };
  const keys = Object.fromEntries([..."123abcdefghijklmnopqrstuvwxyz"].map((key) => [key, press(key.toUpperCase())]));
  onKeys(signal, { ...keys, "/": press("T"), arrowright: press("S"), ...more });
}

// An undo brings back an earlier question, so nothing is answered until it has.
async function undoIn(card, scope) {
  card.inert = true;
  await undo(scope);
  card.inert = Boolean(card.isLoading);
}

function nothingToAsk(skipped, again, undoLast) {
  return [
    el("h2", { id: "question" }, "Nothing more to ask"),
    el("p", { className: "soft" }, skipped ? `You skipped ${counted(skipped, "question")}.` : "Every doubtful face has an answer."),
    el("div", { className: "row" }, skipped && keyButton("S", "Ask those again", again), keyButton("U", "Undo", undoLast)),
  ];
}
