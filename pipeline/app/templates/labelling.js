// Step through the shots and say who is in each, for `evaluate` and `sweep`. A shot has no label until it is reviewed.
async function labellingPage(film, query, signal) {
  const path = `films/${film.id}/labels`, { shots } = film.data;
  let { shots: labels, commands } = await ask(path);
  const player = playerFor(film, signal), panel = el("div", { className: "card labelling" }), files = el("div", {}), earlier = [];
  const strip = el("canvas", { role: "img", ariaLabel: "The reviewed shots" });
  const unreviewed = (from) => [...shots.slice(from), ...shots].find((each) => !labels[each.id]);
  let shot = shots[Number(query.get("shot")) - 1] ?? unreviewed(0) ?? shots[0], names = [], edits = 0;

  function proposed() {
    const { actors, scene } = film.data.shots[shot.id - 1];
    return { actors: actors.filter((name) => !isPlaceholder(name)), optional: [], starts_scene: film.data.shots[shot.id - 2]?.scene !== scene };
  }
  const shown = () => labels[shot.id] ?? proposed();

  async function store(label) {
    const of = shot, before = labels[of.id] ?? null;
    labels[of.id] = label;
    edits++;
    fill();
    try {
      const send = () => ask(`${path}/${of.id}`, { edition: film.data.edition, label, replaces: before });
      const { warnings } = await inTurn(() => send().then((reply) => (earlier.push([of, reply.change.number]), reply)));
      warnings.forEach((text) => toast(text, { isFault: true }));
    } catch (error) {
      toast(`Shot ${of.id} is not saved. ${error.message}`, { isFault: true, key: "label" });
      labels[of.id] = before;
      if (!signal.aborted) go(of), reread();
    }
  }

  function toggle(name, column) {
    const label = shown(), without = (list) => list.filter((each) => each !== name);
    const cleared = { ...label, actors: without(label.actors), optional: without(label.optional) };
    store(label[column].includes(name) ? cleared : { ...cleared, [column]: [...cleared[column], name] });
  }

  async function addName() {
    const used = Object.values(labels).flatMap((label) => label?.actors ?? []), cast = film.data.cast.map((member) => member.name);
    const suggest = (text) => [...new Set([...cast, ...used])].filter((name) => fits(text, name) && !isPlaceholder(name)).slice(0, 30).map((name) => ({ name, ...likenessOf(film, name) }));
    const typed = await askName({ title: `Who else is in shot ${shot.id}?`, faces: [], draftKey: `${film.id} label`, suggest, verb: "Add", about: "This adds to the labels, and leaves the result as it is." });
    const name = typed && ([...cast, ...used].find((each) => each.toLowerCase() === typed.toLowerCase()) ?? typed);
    if (!name || shown().actors.includes(name)) return;
    if (!names.includes(name)) names.push(name);
    toggle(name, "actors");
  }

  const step = (by) => go(shots[clamp(shot.id - 1 + by, 0, shots.length - 1)]);
  const confirm = () => (store(shown()), step(1));
  const toggleScene = () => shot.id > 1 && store({ ...shown(), starts_scene: !shown().starts_scene });
  const clear = () => labels[shot.id] && store(null);
  const toNextOpen = () => go(unreviewed(shot.id) ?? shot);
  // It takes back this tab's own change, so a later label from another tab stays.
  async function undoLabel() {
    await lastSent;
    const [of, number] = earlier.pop() ?? [];
    if (of && (await undo(film.id, number))) await reread(), go(of);
  }

  // A small cast keeps its numbers throughout. Of a large one, those in this scene come first.
  function namesOffered() {
    const near = shots.slice(Math.max(0, shot.id - 20), shot.id + 20).flatMap((each) => labels[each.id]?.actors ?? []);
    const all = new Set([...film.data.cast.map((member) => member.name), ...Object.values(labels).flatMap((label) => [...(label?.actors ?? []), ...(label?.optional ?? [])])]);
    const likely = all.size <= 9 ? [...all] : [...new Set([...film.sceneOf(film.data.shots[shot.id - 1]).actors, ...near, ...all])].slice(0, 9);
    return likely.filter((name) => !isPlaceholder(name));
  }

  function nameRow(name, index) {
    const label = shown(), { face } = likenessOf(film, name), isIn = label.actors.includes(name), isOptional = label.optional.includes(name);
    const main = keyButton(index < 9 ? String(index + 1) : "·", el("span", {}, name), () => toggle(name, "actors"), "who");
    main.firstChild.after(face ? picture(face, "face") : el("span", { className: "face initial" }, [...name][0]));
    const barely = button("Barely", (event) => (event.detail && barely.blur(), toggle(name, "optional")), "small", { ariaPressed: isOptional, ariaLabel: `${name} is barely visible`,
      title: "Turned away, tiny or at the edge: counts neither way (Shift and the number)", "data-key": `barely ${index}` });
    return el("div", { className: "label-row" }, Object.assign(main, { ariaPressed: isIn }), barely);
  }

  function fill() {
    const label = shown(), isReviewed = Boolean(labels[shot.id]), reviewed = shots.filter((each) => labels[each.id]).length;
    names = [...new Set([...names, ...label.actors, ...label.optional])];
    const faces = film.tracksIn(shot).slice(0, 12).map((track) => Object.assign(button(film.picture(faceOf(track), "face"), () => player.showFace(track), "bare"), { title: film.labelOf(track), ariaLabel: `Show ${film.labelOf(track)}` }));
    const still = (each) => picture(`api/films/${film.id}/still?t=${(each.start + each.end) / 2}`, "");
    const scene = shot.id > 1 && Object.assign(keyButton("C", el("span", {}, label.starts_scene ? "A new scene starts here" : "Same scene as the shot before"), toggleScene, "cut"), { ariaPressed: label.starts_scene });
    if (scene) scene.append(still(shots[shot.id - 2]), still(shot));
    refill(panel,
      el("div", { className: "row spread" }, el("h2", { id: "shot" }, `Shot ${shot.id} of ${shots.length}`), el("span", { className: `badge ${isReviewed ? "done" : ""}` }, isReviewed ? "Reviewed" : "Not reviewed")),
      el("p", { className: "soft small" }, joined(spanText(shot), label.actors.length ? `Whose face is visible?` : isReviewed ? "Nobody" : "Nobody, unless you add someone")),
      el("div", { className: "found" }, ...faces),
      el("div", { className: "label-rows" }, ...names.map(nameRow)),
      scene,
      el("div", { className: "row" }, keyButton("Enter", "Confirm, and next", confirm, "primary"), keyButton("A", "Add a name…", addName)));
    refill(files, el("p", {}, el("b", { id: "reviewed" }, `${reviewed} of ${counted(shots.length, "shot")} reviewed.`), " The others are not scored."),
      ...(reviewed ? [el("p", {}, "The labels are saved in this film's folder. Download ", ...["shot", "scene"].flatMap((kind) => [el("a", { href: `api/${path}/${kind}-labels.csv` }, `${kind}-labels.csv`), kind === "shot" ? " or " : ", or run:"])), ...commands.map(commandBox)] : []));
    drawStrip();
  }

  function drawStrip() {
    const { pen, width, height } = surface(strip), each = width / shots.length, style = getComputedStyle(strip);
    pen.fillStyle = style.getPropertyValue("--good");
    for (const { id } of shots) if (labels[id]) pen.fillRect((id - 1) * each, 0, Math.max(1, each - (each > 4)), height);
    Object.assign(pen, { strokeStyle: style.color, lineWidth: 2 }).strokeRect((shot.id - 1) * each + 1, 1, Math.max(1, each - 2), height - 2);
  }

  function go(to) {
    shot = to;
    names = namesOffered();
    const [clearest] = [...film.tracksIn(shot)].map((track) => film.middleOf(track)).sort((a, b) => film.tracksAt(b).length - film.tracksAt(a).length);
    player.video.pause();
    player.seek(clearest ?? (shot.start + shot.end) / 2);
    replaceAddress(`${film.link}/label?shot=${shot.id}`);
    fill();
  }

  async function reread() {
    const before = edits, read = server.unsaved ? null : await ask(path).catch(showFault);
    if (read && before === edits && !signal.aborted) ({ shots: labels } = read), fill();
  }

  strip.onclick = (event) => go(shots[clamp(Math.floor((event.offsetX / strip.clientWidth) * shots.length), 0, shots.length - 1)]);
  new ResizeObserver(drawStrip).observe(strip);
  server.addEventListener("labels", reread, { signal });
  film.addEventListener("change", fill, { signal });
  const digits = [...Array(9).keys()].map((i) => [i + 1, (event) => names[i] && toggle(names[i], event.shiftKey ? "optional" : "actors")]);
  const moves = [["←", "Previous", "arrowleft", () => step(-1)], ["→", "Next", "arrowright", () => step(1)], ["J", "Next unreviewed", "j", toNextOpen],
    ["Space", "Play the shot", " ", () => player.playSpan(shot)], ["U", "Undo", "u", undoLabel], ["Del", "Unreview", "delete", clear]];
  onKeys(signal, { ...Object.fromEntries([...digits, ...moves.map((move) => move.slice(2))]), enter: confirm, a: addName, c: toggleScene, backspace: clear, "ctrl+z": undoLabel });
  go(shot);
  const under = el("div", { className: "under" }, el("div", { className: "strip still" }, strip), el("div", { className: "row" }, ...moves.map(([key, text, , run]) => keyButton(key, text, run))), files);
  return [el("div", { className: "labeller" }, player.node, panel, under)];
}
