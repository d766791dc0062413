// A film's review queue. The server orders the questions, and each answer may settle or reorder the rest.
const NOTICE_MS = 600; // for the eye to see that the card has changed

function filmQueuePage(film, signal) {
  const player = playerFor(film, signal), card = el("div", { className: "card question", ariaLive: "polite" });
  const skipped = (film.skipped ??= new Set()), answered = new Map();
  const keyOf = (question) => (question.person ? `person ${question.person}` : `track ${question.tracks[0]}`);
  const isOpen = (question) => !skipped.has(keyOf(question)) && !question.tracks.every((id) => film.saidOfTracks.has(id));
  // A question stays until it is answered, so that a new result never changes it under a finger.
  let current = null;

  function posed(question) {
    const tracks = question.tracks.map((id) => film.tracks.get(id)), person = film.people.get(question.person);
    const clearest = [...tracks].sort((a, b) => b.quality - a.quality), [track] = clearest;
    const pictures = person ? clearest.slice(0, 5).map(faceOf) : facesOf(track);
    const about = person ? `${person.label} is on screen for ${timeSeen(person.screen_time, film.data)}, in ${counted(person.shots, "shot")}. One answer covers them all.` : whySentence(track);
    return { ...question, whom: { tracks, person, seen: film.data.applied_change }, track, about, faces: pictures.map(film.pictureUrl) };
  }

  async function give(action, name) {
    const question = current, saved = answer(film, question.whom, action, name);
    show();
    const reply = await saved;
    if (!reply) show(question);
    else if (reply.change) answered.set(reply.change.number, question);
    else skipped.add(keyOf(question));
  }

  async function type(start) {
    const question = current, name = question && (await askNameFor(film, question.whom, start));
    if (name && question === current) give("name", name);
  }

  function show(question) {
    const next = film.data.questions.find(isOpen);
    current = question ?? (next && posed(next));
    player.node.hidden = !current;
    if (!current) return refill(card, ...nothingToAsk(skipped.size, () => (skipped.clear(), show()), () => undoIn(card, film.id)));
    const { whom, track, choices } = current, roleOf = (name) => film.data.cast.find((member) => member.name === name)?.role;
    const isGuess = !whom.person && choices.length;
    refill(card, ...questionCard({
      ...current,
      title: isGuess ? `Is this ${choices[0]}?` : "Who is this?",
      choices: choices.map((name) => ({ name, ...likenessOf(film, name), hint: roleOf(name) && `as ${roleOf(name)}`, run: () => give("name", name) })),
      others: [
        isGuess && ["Enter", "Yes", () => give("name", choices[0]), "primary"],
        ["A–Z", isGuess ? "Someone else…" : "Type a name…", () => type(), isGuess ? "" : "primary"],
        ["0", ANSWERS.unknown, () => give("unknown")],
        ["Del", ANSWERS.reject, () => give("reject")],
        ["→", "Skip", () => (skipped.add(keyOf(current)), show())],
        ["←", "Undo", () => undoIn(card, film.id)],
        ["Space", "Play", () => player.playSpan(track)],
      ],
    }));
    player.showFace(track);
  }

  server.addEventListener("undone", ({ detail }) => detail.scope === film.id && answered.has(detail.number) && show(answered.get(detail.number)), { signal });
  // Unless it has been answered elsewhere: another answer here would overrule that one unawares.
  const isAnswered = ({ whom: { tracks, person } }) =>
    person ? film.people.get(person.id)?.name !== person.name : tracks.every((was) => (film.tracks.get(was.id)?.corrected ?? true) && !was.corrected);
  film.addEventListener("change", () => {
    if (current && !isAnswered(current)) return;
    if (current) {
      nameBox?.leave();
      card.inert = true;
      setTimeout(() => (card.inert = false), NOTICE_MS);
      toast("That question has been answered meanwhile. This is the next.", { key: "keys" });
    }
    show();
  }, { signal });
  onQuestionKeys(card, type, signal, { " ": () => current && player.playSpan(current.track) });
  show();
  return [el("div", { className: "beside" }, card, player.node)];
}
