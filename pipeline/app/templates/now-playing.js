// Follow one of Jellyfin's players. The app is asked a few times a second, and the page runs the clock in between.
const ASK_MS = 400, DRAW_MS = 100, PATIENCE_MS = 12000, RETRY_MS = 5000, CHOICE = "scene-actors player";
const APP_GONE = { kind: "app gone", heading: "The app is not answering", text: "This page keeps trying. If the app has been given a new address, open that one." };
const ASKING = { message: { kind: "connecting", heading: "Asking Jellyfin…" }, players: [] };
let state = ASKING, heardAt = 0, chosen = storedChoice(), firstFollowed = null, loaded = {}, loading = null;

function storedChoice() {
  try {
    return JSON.parse(localStorage.getItem(CHOICE));
  } catch {
    return null; // storage is turned off
  }
}

function choose(player) {
  chosen = player && { id: player.id, device: player.device };
  try {
    localStorage.setItem(CHOICE, JSON.stringify(chosen));
  } catch {
    // The choice then lasts as long as the page.
  }
  draw();
}

// A choice holds even while that player is idle. With none, the page keeps to the first film that it followed.
function followed() {
  if (chosen) return state.players.find((each) => each.id === chosen.id);
  const rank = (each) => 8 * (each.id === firstFollowed) + 4 * Boolean(each.film) + 2 * !each.is_silent + !each.is_paused;
  const [best] = [...state.players].sort((a, b) => rank(b) - rank(a));
  if (best?.film) firstFollowed ??= best.id;
  return best;
}

async function ask(path, patience) {
  const reply = await fetch(`api/now-playing${path}`, { signal: patience && AbortSignal.timeout?.(patience) }).catch(() => null);
  const content = await reply?.json().catch(() => null);
  if (!content) return { message: APP_GONE };
  return reply.ok ? content : { message: { kind: "fault", heading: "Something went wrong", text: content.error } };
}

async function load({ film: id, stamp }) {
  const isCurrent = loaded.id === id && loaded.stamp === stamp && (loaded.film || performance.now() - loaded.at < RETRY_MS);
  if (isCurrent || loading === id) return;
  loading = id;
  const data = await ask(`/${id}`), pictureUrl = (number) => `api/films/${id}/pictures/${number}?${new URLSearchParams({ stamp })}`;
  if (loading !== id) return;
  loading = null;
  loaded = { id, stamp, at: performance.now(), message: data.message, film: data.shots && new OnScreen(data, pictureUrl) };
  draw();
}

function showPlayers(player) {
  const nav = byId("players"), idle = chosen && !player ? [{ ...chosen, title: "Nothing playing" }] : [];
  const players = state.message ? [] : [...idle, ...state.players];
  const key = JSON.stringify([player?.id, chosen, players.map((each) => [each.id, each.device, each.user, each.title])]);
  if (nav.shown === key) return;
  Object.assign(nav, { shown: key, hidden: players.length < 2 });
  const option = (each) => el("button", { type: "button", onclick: () => choose(each), "data-key": each.id, "aria-pressed": each.id === (player ?? chosen)?.id },
    el("b", {}, each.device), el("span", {}, joined(each.user, each.title)));
  refill(nav, ...players.sort((a, b) => (a.device + a.id).localeCompare(b.device + b.id)).map(option));
}

function showMessage(message) {
  const box = byId("message"), key = JSON.stringify(message ?? null);
  if (box.shown === key) return;
  box.shown = key;
  box.dataset.kind = message?.kind ?? "";
  if (!message) return refill(box);
  refill(box, el("b", {}, message.heading), message.text && el("p", {}, message.text), message.command && commandBox(message.command),
    message.canForget && button("Follow any player", () => choose(null)));
}

function idleMessage() {
  const heading = chosen ? `Nothing is playing on ${chosen.device}` : "Nothing is playing";
  return { kind: "idle", heading, text: "Start a film in Jellyfin, and its people will show here.", canForget: Boolean(chosen) };
}

function caveatFor(player) {
  if (player.is_silent) return "The player has not reported for over a minute, so this time is a guess.";
  return player.is_by_name ? "This film was matched by its file's name and length." : "";
}

function draw() {
  const player = followed(), own = player?.film && loaded.id === player.film ? loaded : {}, { film } = own;
  if (player?.film) load(player);
  showPlayers(player);
  showMessage(state.message ?? (!player ? idleMessage() : player.message ?? own.message ?? (film ? null : { kind: "loading", heading: "Loading…" })));
  setText(byId("title"), player?.title || "Now playing");
  setText(byId("device"), player?.device ?? "");
  setText(byId("caveat"), film ? caveatFor(player) : "");
  byId("caveat").hidden = !byId("caveat").textContent;
  byId("people").hidden = byId("progress").hidden = !film;
  const time = film && player.time + (player.is_paused ? 0 : (performance.now() - heardAt) / 1000);
  setText(byId("time"), film ? `${player.is_paused ? "Paused at" : "Playing"} ${clock(Math.floor(time))} of ${clock(film.duration)}` : "");
  setText(byId("to-app"), film ? "Correct a name in the app" : "Open the app");
  byId("to-app").href = film ? `./#/film/${player.film}?t=${time.toFixed(3)}` : "./";
  if (!film) return;
  byId("progress").value = time / (film.duration || 1);
  showPeople(film, time, player.is_paused);
}

// A page that nobody can see asks nothing, and so neither does the app. What it knew before is no longer shown.
async function follow() {
  for (;;) {
    if (document.hidden) {
      state = ASKING;
      draw();
      await nextEvent(document, "visibilitychange");
    }
    state = { players: [], ...(await ask("", PATIENCE_MS)) };
    heardAt = performance.now();
    draw();
    await new Promise((resolve) => setTimeout(resolve, ASK_MS));
  }
}

draw();
follow();
setInterval(() => document.hidden || draw(), DRAW_MS);
