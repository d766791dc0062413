// Find the shots that some people are in, play them in turn, and take them to an edit suite.
import { reel } from "./reel.js";

const FILTERS = {
  together: ["Who", { true: "All at once", false: "Any of them" }],
  only_them: ["Others", { false: "With anyone", true: "Nobody else" }],
  in_frame: ["Face", { true: "Visible or not", false: "Visible" }],
  scale: ["Scale", { "[]": "Any", '["close-up"]': "Close-up", '["medium"]': "Medium", '["wide"]': "Wide" }],
  min_length: ["Length", { 0: "Any", 1: "1 s or more", 2: "2 s or more", 5: "5 s or more", 10: "10 s or more" }],
  min_probability: ["Name", { null: "Sure or not", 0.9: "90% sure", 0.99: "99% sure" }],
};
const EXPORTS = {
  "timeline.fcpxml": "Timeline for Final Cut or Resolve",
  "timeline.xml": "Timeline for Premiere",
  "bins.xml": "Bins for Premiere",
  "log.ale": "Log for Avid",
  "timeline.otio": "OpenTimelineIO",
  tables: "Tables and figures",
  "supercut.mp4": "One video",
};

const select = (label, options, more) => el("select", { ariaLabel: label, ...more }, ...Object.entries(options).map(([value, text]) => el("option", { value }, text)));

async function download(asked) {
  const reply = await request("shots/export", asked), name = reply.headers.get("X-File");
  const link = el("a", { href: URL.createObjectURL(await reply.blob()), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
  toast(`Exported ${name}.`, { key: "export", warnings: JSON.parse(reply.headers.get("X-Warnings")) });
}

// `whom` gives { people, films } as they are now. Call `find` on the result when that changes.
export function shotFinder(whom, signal) {
  const player = reel(signal), kept = (placeOf("shots").filters ??= {}), grid = el("div", { className: "grid dense", id: "shots" }), count = el("span", { className: "soft", role: "status" });
  const boxes = Object.entries(FILTERS).map(([name, [label, options]]) => {
    const box = select(label, options, { name, onchange: () => ((kept[name] = box.value), find()) });
    box.value = kept[name] ?? box.value;
    return el("label", { className: "small soft", box }, label, box);
  });
  const asked = () => ({ ...whom(), ...Object.fromEntries(boxes.map(({ box }) => [box.name, JSON.parse(box.value)])) });
  const format = select("What to export", EXPORTS, {}), playAll = button("Play all", () => player.play(0), "primary");
  const exporter = button("Export", async () => {
    Object.assign(exporter, { disabled: true, textContent: "Exporting…" });
    await download({ ...asked(), file: format.value }).catch(showFault);
    Object.assign(exporter, { disabled: false, textContent: "Export" });
  });
  const tile = (clip) => player.tile(clip, clip.actors.map((name) => (clip.without_face.includes(name) ? `${name} (no face)` : name)).join(" + "),
    [joined(clip.start_timecode, `${(clip.end - clip.start).toFixed(1)} s`, clip.scale), whom().films.length !== 1 && setup.is_library && clip.title]);
  const more = button("Look in more films", () => find(more.skip), "more");
  let turn = 0, clips = [];

  async function find(skip = 0) {
    const own = ++turn, { people } = whom();
    boxes[0].hidden = people.length < 2;
    count.textContent = people.length ? "Looking…" : "Choose someone.";
    const page = people.length ? await ask("shots", { ...asked(), skip }).catch((error) => ({ error })) : { items: [] };
    if (own !== turn) return;
    if (!skip) player.close();
    player.list((clips = [...(skip ? clips : []), ...(page.items ?? [])]));
    const seconds = clips.reduce((sum, clip) => sum + clip.end - clip.start, 0);
    if (people.length) count.textContent = page.error?.message ?? (clips.length ? joined(counted(clips.length, "appearance"), clock(seconds), page.skip && "so far") : "No shot fits all of that.");
    playAll.disabled = exporter.disabled = !clips.length;
    Object.assign(more, { hidden: !page.skip, skip: page.skip });
    paged(grid, clips, 30, tile);
  }

  more.hidden = true;
  find();
  const tools = el("div", { className: "row spread tools" }, el("div", { className: "row" }, playAll, count), el("div", { className: "row" }, format, exporter));
  return Object.assign(el("div", {}, el("div", { className: "row filters" }, ...boxes), tools, player.node, grid, el("p", {}, more)), { find });
}

export function filmShotsPage(film, signal) {
  const chosen = (placeOf(location.hash).chosen ??= new Set(film.data.people.slice(0, 1).map((person) => person.id))), people = el("div", { className: "row cast" });
  const finder = shotFinder(() => ({ films: [film.id], people: [...chosen].filter((id) => film.people.has(id)).map((id) => film.people.get(id).ownLabel) }), signal);
  const toggle = (person) => el("button", { type: "button", className: "with-face", ariaPressed: chosen.has(person.id), "data-key": person.id,
    onclick: () => (chosen.delete(person.id) || chosen.add(person.id), fill()) }, film.picture(person.picture, "face"), person.label);
  const fill = () => (paged(people, film.data.people, 12, toggle), finder.find());
  film.addEventListener("change", fill, { signal });
  paged(people, film.data.people, 12, toggle);
  return [people, finder];
}
