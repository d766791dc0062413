// Choices made on this page, saved in the format of corrections.csv.
const choices = [];
let unsaved = false;

function choose(tracks, action, name, status) {
  choices.push({ tracks, action, name, status });
  status.textContent = action === "name" ? `Will be named ${name}` : action === "reject" ? "Will be rejected" : "Will be left unnamed";
  showPending();
}

function showPending() {
  unsaved = choices.length > 0;
  byId("pending").hidden = !unsaved;
  byId("pending-count").textContent = `${counted(choices.length, "change")} to save`;
}

function nameForm(tracks, label, ...otherButtons) {
  const status = el("p", { className: "soft small", style: "margin: 4px 0 0" });
  const input = el("input", { type: "text", placeholder: "Name", ariaLabel: `Name for ${label}` });
  input.setAttribute("list", "names");
  // Leaving the box counts too, so that a typed name is never left out of the saved file.
  input.onchange = () => input.value.trim() && choose(tracks, "name", input.value.trim(), status);
  return el("div", {}, el("div", { className: "row" }, input, ...otherButtons.map((make) => make(status))), status);
}

function correctionsCsv() {
  const cell = (text) => `"${(/^'*[=+\-@\t\r]/.test(text) ? "'" + text : text).replaceAll('"', '""')}"`;
  const about = [data.corrections.format_version, data.corrections.for_film, `${data.film.width}x${data.film.height}`];
  const rows = choices.flatMap(({ tracks, action, name }) =>
    tracks.map((track) => {
      const [time, x, y] = track.anchor;
      return [Math.round(time * 1000), x, y, action, cell(name), cell(`${clock(time)}, was ${labelOf(track)}`), ...about].join(",");
    }),
  );
  return "\ufeff" + ["time_ms,x,y,action,name,note,format_version,for_film,frame_size", ...rows, ""].join("\n");
}

byId("save").onclick = () => {
  const href = URL.createObjectURL(new Blob([correctionsCsv()], { type: "text/csv" }));
  el("a", { href, download: "new-corrections.csv" }).click();
  unsaved = false;
};
byId("undo").onclick = () => {
  choices.pop().status.textContent = "";
  showPending();
};
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
