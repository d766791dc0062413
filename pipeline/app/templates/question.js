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

// The keys press the card's own buttons, so the two cannot disagree.
function onQuestionKeys(card, signal, more = {}) {
  const press = (key) => () => card.inert || card.querySelector(`[data-key="key ${key}"]`)?.click();
  const keys = Object.fromEntries([..."123ytnxhsu"].map((key) => [key, press(key.toUpperCase())]));
  onKeys(signal, { ...keys, "/": press("T"), arrowright: press("S"), ...more });
}

function nothingToAsk(skipped, again, undoLast) {
  return [
    el("h2", { id: "question" }, "Nothing more to ask"),
    el("p", { className: "soft" }, skipped ? `You skipped ${counted(skipped, "question")}.` : "Every doubtful face has an answer."),
    el("div", { className: "row" }, skipped && keyButton("S", "Ask those again", again), keyButton("U", "Undo", undoLast)),
  ];
}
