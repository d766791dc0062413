// The library's review queue: unnamed people, longest seen first, since naming one of them names the most film.
const skippedPeople = new Set();

async function libraryQueuePage(signal) {
  const card = el("div", { className: "card question alone", ariaLive: "polite" }), done = new Set(), answered = new Map();
  let turn = 0;

  async function nextId() {
    for (let skip = 0; ; ) {
      const { items, has_more: hasMore } = await ask(`people/unnamed?skip=${skip}`);
      const open = items.find(({ id }) => !done.has(id) && !skippedPeople.has(id));
      if (open || !hasMore) return open?.id;
      skip += items.length;
    }
  }

  async function show(id) {
    const own = ++turn;
    card.inert = card.isLoading = true; // a key that is pressed now was not meant for the next face
    try {
      const content = await cardFor(id ?? (await nextId()));
      if (own === turn) refill(card, ...content).inert = card.isLoading = false;
    } catch (error) {
      showFault(error);
    }
  }

  async function cardFor(id) {
    if (!id) return nothingToAsk(skippedPeople.size, () => (skippedPeople.clear(), show()), () => undoIn(card, null));
    const person = await ask(`person/${id}`), [film] = person.seen_in, moments = film ? await appearancesIn(film) : [];
    async function give(content) {
      done.add(id);
      show();
      const reply = await changeLibrary(person, content);
      if (reply?.change) answered.set(reply.change.number, id);
      if (!reply) done.delete(id), show(id);
    }
    const type = () => askNameInLibrary(person).then((name) => name && give({ action: "name", name }));
    const spread = moments.filter((_, i) => i % Math.ceil(moments.length / 4) === 0).map(([, , face]) => `api/films/${film.id}/pictures/${face}`);
    return questionCard({
      title: "Who is this?",
      about: el("span", {}, el("a", { href: `#/person/${id}` }, id), film ? ` is on screen for ${clock(person.screen_time)} in ${counted(person.films, "film")}, longest in ${film.title}.` : ""),
      faces: [person.face ?? BLANK, ...spread],
      choices: person.choices.slice(0, 3).map((choice) => ({ name: choice.name, ...choiceFace(choice), run: () => give({ action: "name", name: choice.name }) })),
      others: [["T", "Type a name…", type, "primary"], ["H", "Hide", () => give({ action: "hide" })], ["S", "Skip", () => (skippedPeople.add(id), show())], ["U", "Undo", () => undoIn(card, null)]],
    });
  }

  server.addEventListener("undone", ({ detail }) => {
    const id = detail.scope === null && answered.get(detail.number);
    if (id) done.delete(id), show(id);
  }, { signal });
  onQuestionKeys(card, signal);
  await show();
  return [el("header", {}, el("div", {}, el("h1", {}, "Review"), el("p", { className: "soft" }, "Unnamed people, longest seen first. Each film has its own queue of doubtful names."))), card];
}
