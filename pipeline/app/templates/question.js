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

// A letter always starts a name, so a name that is typed can never be taken for answers. The other keys press the
// card's own buttons, and are the same on every layout.
const QUESTION_KEYS = { enter: "Enter", 1: "1", 2: "2", 3: "3", 0: "0", delete: "Del", arrowright: "→", arrowleft: "←" };

const BOUNCE_MS = 250, TYPING_GAP_MS = 700;

function onQuestionKeys(card, type, signal, more = {}) {
  const tooSoon = () => toast("The next face was not there yet, so that key did nothing.", { key: "keys" });
  let deafUntil = 0;
  let last = null, isBounce = false; // a key that is pressed twice in haste would answer for a face that was not seen
  addEventListener("keydown", (event) => {
    const isRepeat = last?.key === event.key && event.timeStamp - last.timeStamp < BOUNCE_MS && !event.key.startsWith("Arrow");
    isBounce = isRepeat || event.timeStamp < deafUntil;
    last = event;
  }, { signal, capture: true });
  const press = (key) => () => (card.inert || isBounce ? tooSoon() : card.querySelector(`[data-key="key ${key}"]`)?.click());
  addEventListener("keydown", (event) => {
    const isLetter = /^[\p{L}4-9]$/u.test(event.key), isShortcut = (event.ctrlKey && !event.altKey) || event.metaKey;
    if (!(isLetter || ["Dead", "Process"].includes(event.key)) || isShortcut) return;
    if (document.querySelector("dialog[open]") || event.target.matches("input:is([type=text], [type=search]), select")) return;
    if (isLetter) event.preventDefault();
    // Letters that come while the next face loads are dropped whole, since the rest of a name would be a wrong name.
    if (!card.inert && event.timeStamp > deafUntil) return type(isLetter ? event.key : "");
    deafUntil = event.timeStamp + TYPING_GAP_MS;
    tooSoon();
  }, { signal });
  onKeys(signal, { ...Object.fromEntries(Object.entries(QUESTION_KEYS).map(([name, key]) => [name, press(key)])), ...more });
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
    el("p", { className: "soft" }, skipped ? `You skipped ${counted(skipped, "question")}.` : "No question is left that is worth your time."),
    el("div", { className: "row" }, skipped && keyButton("→", "Ask those again", again), keyButton("←", "Undo", undoLast)),
  ];
}
