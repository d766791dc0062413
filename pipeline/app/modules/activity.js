// How a watched library is getting on, and for a new one, which folder has the films.
const ACTIVITY_MS = 1000;
const roughly = (seconds) => (seconds < 90 ? "about a minute" : seconds < 5400 ? `about ${Math.round(seconds / 60)} minutes` : seconds < 172800 ? `about ${Math.round(seconds / 3600)} hours` : `about ${Math.round(seconds / 86400)} days`);
const timeOfDay = (seconds) => new Date(1000 * seconds).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

export async function activityPage(signal) {
  const page = el("div", { className: "activity" });
  let shown = "", chooser = null;
  async function show(asking) {
    const now = await asking;
    if (!now.libraries.length) return (chooser ??= refill(page, ...(await folderChooser(order))));
    if (shown === (shown = JSON.stringify(now))) return page;
    return refill(page, ...activityParts(now, order, page.querySelector("details")?.open));
  }
  const order = (action, subject = null) => show(ask("activity", { action, subject })).catch(showFault);
  // A page that is redrawn under a pressed button would lose the click.
  const timer = setInterval(() => document.hidden || page.querySelector(":active") || show(ask("activity")).catch(() => {}), ACTIVITY_MS);
  signal.addEventListener("abort", () => clearInterval(timer));
  return [await show(ask("activity"))];
}

function headline(now) {
  const running = Object.keys(now.running).length;
  if (now.is_paused) return "Paused";
  if (running) return joined(now.is_quick_pass ? "Quick pass" : "Full scan", `${counted(running + now.waiting_count, "film")} to go`, now.left_s !== null && `${roughly(now.left_s)} left`);
  if (now.is_working || !now.looked_at_s) return `${now.step || "Looking for new films"}…`;
  return now.faults.length ? "Waiting for the fault below to pass" : now.growing.length ? "Waiting for a copy to end" : "Up to date";
}

function activityParts(now, order, areNotesOpen) {
  const act = (text, action, subject = null, className = "") => button(text, () => order(action, subject), className, { "data-key": action === "resume" ? "pause" : action + (subject ?? "") });
  const row = (...parts) => el("div", { className: "card row spread" }, ...parts);
  const list = (id, title, about, rows) => rows.length && section(id, title, about, el("div", { className: "history" }, ...rows));
  const more = (count, listed) => (count > listed.length ? [note(`and ${counted(count - listed.length, "more", "more")}`)] : []);
  const about = joined(`${counted(now.finished_count, "film")} done`, now.looked_at_s && `last looked ${timeOfDay(now.looked_at_s)}`, now.libraries.join(", "));
  return [
    el("header", {}, el("div", {}, el("h1", {}, "Activity"), el("p", { id: "headline" }, headline(now)), el("p", { className: "soft small" }, about)),
      el("div", { className: "row" }, !now.is_paused && !now.is_working && act("Look now", "look"), now.is_paused ? act("Resume", "resume", null, "primary") : act("Pause", "pause"))),
    ...now.faults.map((text) => el("p", { className: "card warning" }, text)),
    list("running", "Running", null, Object.entries(now.running).map(([title, share]) => row(el("b", {}, title), el("progress", { value: share, ariaLabel: title })))),
    list("failed", "Failed", "Each is tried again when its file changes, and every six hours.", [
      ...now.failed.map(({ title, reason }) => row(el("div", {}, el("b", {}, title), el("div", {}, note(reason))), act("Retry", "retry", title))),
      ...more(now.failed_count, now.failed), ...(now.failed_count > 1 ? [act("Retry all", "retry")] : [])]),
    list("photos", "Cast photos", "Your cast lists point to photos on the web. Each host's terms apply, and TMDB's restrict this kind of use.",
      Object.entries(now.photos_at).slice(0, 5).map(([host, count]) => row(`${counted(count, "photo")} at ${host}`, act("Fetch from this host", "fetch", host)))),
    list("waiting", "Waiting", "New films get a quick pass first. The full scans follow, starting with what was watched lately.", [
      ...now.growing.map((title) => row(title, note("Still being copied"))), ...now.waiting.map((title) => row(title)), ...more(now.waiting_count, now.waiting)]),
    now.notes.length && el("details", { open: areNotesOpen }, el("summary", { "data-key": "notes" }, `Notes (${now.notes.length})`),
      ...now.notes.map(([text, at]) => el("p", { className: "small" }, note(timeOfDay(at)), " ", text))),
  ];
}

async function folderChooser(order) {
  const path = el("input", { type: "text", id: "folder", ariaLabel: "The folder of films", autocomplete: "off", spellcheck: false });
  const inside = el("div", { className: "folders card" });
  async function look(at) {
    const found = await ask(`activity/folders?${new URLSearchParams({ path: at })}`);
    const link = (text, to) => button(text, () => look(to).catch(showFault), "bare");
    path.value = found.path;
    refill(inside, note(joined(counted(found.folder_count, "folder"), counted(found.video_count, "video"))), found.parent && link("↑ Up", found.parent), ...found.folders.map((each) => link(each.name, each.path)));
  }
  path.onkeydown = (event) => event.key === "Enter" && look(path.value).catch(showFault);
  await look("").catch(() => look("/"));
  return [
    el("header", {}, el("div", {}, el("h1", {}, "Where are your films?"), el("p", { className: "soft" }, "Every film under this folder is processed, and new ones as they come. Nothing is written there."))),
    el("div", { className: "row" }, path, button("Start", () => order("start", path.value), "primary")), inside,
  ];
}
