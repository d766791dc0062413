// Play stretches of any films one after another. Each is { film, title, start, end }, and its tile is marked while it plays.
export function reel(signal) {
  const stage = el("div", {}), caption = el("span", { role: "status" });
  let clips = [], at = -1, open = null, turn = 0;
  const steps = [iconButton("back", "Previous", () => play(at - 1)), iconButton("on", "Next", () => play(at + 1))];
  const node = el("div", { className: "reel", hidden: true }, stage, el("div", { className: "row" }, ...steps, caption, button("Close", close, "bare")));

  function close() {
    open?.leaving.abort();
    [open, at, node.hidden] = [null, -1, true];
    turn++;
    mark();
  }

  function mark() {
    clips.forEach((clip, index) => clip.tile && (clip.tile.ariaCurrent = index === at ? "true" : null));
  }

  async function playerOf(id, own) {
    const data = await ask(`films/${id}`);
    if (own !== turn) return;
    open?.leaving.abort();
    const leaving = new AbortController(), film = filmFrom(id, data);
    const player = new Player(film, (track) => (location.hash = `${film.link}?track=${track.id}`), leaving.signal);
    player.addEventListener("spanend", () => play(at + 1));
    playFromServer(player, leaving.signal);
    refill(stage, player.node);
    open = { id, player, leaving };
  }

  async function play(index) {
    const clip = clips[index];
    if (!clip) return;
    const own = ++turn;
    at = index;
    mark();
    if (open?.id !== clip.film) await playerOf(clip.film, own).catch(showFault);
    if (own !== turn || open?.id !== clip.film) return;
    refill(caption, `${index + 1} of ${clips.length} · `, el("a", { href: `#/film/${clip.film}?t=${clip.start}` }, clip.title));
    steps.forEach((step, later) => (step.ariaDisabled = String(!clips[index + 2 * later - 1])));
    const wasClosed = node.hidden;
    node.hidden = false;
    if (wasClosed) node.scrollIntoView({ block: "nearest" });
    open.player.video.pause();
    open.player.playSpan(clip);
  }

  function tile(clip, heading, about) {
    const reach = Math.max(0, (clip.end - clip.start) / 2 - 0.01), still = `api/films/${clip.film}/still?t=${(clip.start + clip.end) / 2}&reach=${reach}`;
    const onclick = () => play(clips.indexOf(clip)).then(() => node.scrollIntoView({ block: "nearest" }));
    return (clip.tile = el("button", { type: "button", className: "scene", onclick }, picture(still, ""), el("span", {}, el("b", {}, heading), ...about.filter(Boolean).map((line) => el("div", {}, note(line))))));
  }

  signal.addEventListener("abort", close);
  onKeys(signal, { " ": () => open?.player.toggle() });
  return { node, tile, play, close, list: (all) => (clips = all) };
}
