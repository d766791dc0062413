// The library's review queue: unnamed people, longest seen first, since naming one of them names the most film.
const skippedPeople = new Set();

async function libraryQueuePage(signal) {
  const card = el("div", { className: "card question alone", ariaLive: "polite" }), done = new Set(), answered = new Map();
  let turn = 0, asked = null, type = null;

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
      const next = id ?? (await nextId()), person = next && (await ask(`person/${next}`)), [content, typeName] = await cardFor(person);
      if (own !== turn) return;
      refill(card, ...content).inert = card.isLoading = false;
      [asked, type] = [person, typeName];
    } catch (error) {
      showFault(error);
    }
  }

  // Its content, and what asks for a typed name.
  async function cardFor(person) {
    if (!person) return [nothingToAsk(skippedPeople.size, () => (skippedPeople.clear(), show()), () => undoIn(card, null)), null];
    const { id } = person, [film] = person.seen_in, moments = film ? await appearancesIn(film) : [];
    async function give(content) {
      done.add(id);
      show();
      const reply = await changeLibrary(person, content);
      if (reply?.change) answered.set(reply.change.number, id);
      if (!reply) done.delete(id), show(id);
    }
    const typeName = (start) => askNameInLibrary(person, false, start).then((name) => name && give({ action: "name", name }));
    const spread = moments.filter((_, i) => i % Math.ceil(moments.length / 4) === 0).map(([, , face]) => `api/films/${film.id}/pictures/${face}`);
    return [questionCard({
      title: "Who is this?",
      about: el("span", {}, el("a", { href: `#/person/${id}` }, calledBy(person)), film ? ` is on screen for ${timeSeen(person.screen_time, person)} in ${counted(person.films, "film")}, longest in ${film.title}.` : ""),
      faces: [person.face ?? BLANK, ...spread],
      choices: person.choices.slice(0, 3).map((choice) => ({ name: choice.name, ...choiceFace(choice), run: () => give({ action: "name", name: choice.name }) })),
      others: [["A–Z", "Type a name…", () => typeName(), "primary"], ["Del", "Hide", () => give({ action: "hide" })], ["→", "Skip", () => (skippedPeople.add(id), show())], ["←", "Undo", () => undoIn(card, null)]],
    }), typeName];
  }

  server.addEventListener("undone", ({ detail }) => {
    const id = detail.scope === null && answered.get(detail.number);
    if (id) done.delete(id), show(id);
  }, { signal });
  // A `batch` or another tab may have answered this question, or changed whom it is about.
  server.addEventListener("library", async () => {
    const was = asked, now = was && (await ask(`person/${was.id}`).catch(() => null));
    if (was !== asked || card.inert || JSON.stringify(now) === JSON.stringify(was ?? 0)) return;
    const isOpen = now?.id === was?.id && now?.films && !now.name && !now.is_hidden;
    if (!isOpen) nameBox?.leave();
    show(isOpen ? now.id : undefined);
  }, { signal });
  onQuestionKeys(card, (start) => type?.(start), signal);
  await show();
  return [el("header", {}, el("div", {}, el("h1", {}, "Review"), el("p", { className: "soft" }, "Unnamed people, longest seen first. Each film has its own queue of doubtful names."))), card];
}
