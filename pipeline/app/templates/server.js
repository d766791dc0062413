// Talking to the server. The page asks it often what has changed, and so follows other tabs and the command line.
const setup = JSON.parse(byId("setup").textContent);
const server = Object.assign(new EventTarget(), { stamps: {}, isBusy: false, isAway: false, unsaved: 0 });
const loadModule = (name) => import(`./modules/${name}.js`);
const AWAY = "The app has stopped, or its address has changed. Start it again, and open the address that it prints.";

async function request(path, content) {
  const sent = content && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(content) };
  const reply = await fetch(`api/${path}`, sent).catch(() => null);
  if (!reply || reply.status === 403) throw Object.assign(new Error(AWAY), { code: "away" });
  if (reply.ok || reply.status === 410) return reply;
  const { error, ...about } = await reply.json().catch(() => ({ error: reply.statusText }));
  throw Object.assign(new Error(error), about);
}

const ask = async (path, content) => (await request(path, content)).json();

// Changes go one at a time, in the order in which they were made.
let lastSent = Promise.resolve();
function inTurn(send) {
  server.unsaved++;
  showSaving();
  const sent = lastSent.then(send).finally(() => {
    server.unsaved--;
    server.isBusy = true;
    showSaving();
    server.dispatchEvent(new Event("wake"));
  });
  lastSent = sent.catch(() => {});
  return sent;
}

function showSaving() {
  const [state, text] = server.isAway ? ["away", "Not connected"] : server.unsaved ? ["busy", "Saving…"] : document.querySelector(".toast.fault") ? ["away", "See the message"] : server.isBusy ? ["busy", "Saved · updating…"] : ["", "All saved"];
  if (byId("saving").textContent !== text) Object.assign(byId("saving"), { className: state, textContent: text });
}

// It fires an event named for each stamp that has changed: "library", "result", "corrections" or "labels".
async function keepInStep() {
  let lastNotice = null;
  for (;;) {
    const film = currentFilm?.id ?? "", state = await ask(`state?film=${film}&notice=${lastNotice}`).catch(() => null);
    if (!state && !server.isAway) toast(AWAY, { key: "away", isFault: true });
    if (state && server.isAway) dropToast("away");
    server.isAway = !state;
    if (state) {
      const changed = Object.keys(state.stamps).filter((name) => state.stamps[name] !== server.stamps[name] && lastNotice !== null);
      Object.assign(server, { stamps: state.stamps, isBusy: state.is_busy });
      for (const name of [...changed, "state"]) server.dispatchEvent(new Event(name));
      state.notices.filter((each) => each.number > (lastNotice ?? Infinity) || (lastNotice === null && each.is_fault && each === state.notices.at(-1))).forEach(showNotice);
      lastNotice = state.notices.at(-1)?.number ?? 0;
    }
    showSaving();
    await new Promise((resolve) => {
      server.addEventListener("wake", resolve, { once: true });
      setTimeout(() => (server.removeEventListener("wake", resolve), resolve()), server.isBusy && state ? 10 : document.hidden ? 5000 : 1000);
    });
  }
}

addEventListener("beforeunload", (event) => server.unsaved && event.preventDefault());
document.addEventListener("visibilitychange", () => server.dispatchEvent(new Event("wake")));
