// Small helpers. Text reaches the page only as text nodes, never as markup.
const byId = (id) => document.getElementById(id);

function el(tag, properties, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (name.includes("-")) node.setAttribute(name, value);
    else node[name] = value;
  }
  node.append(...children.filter(Boolean));
  return node;
}

// Every time and length is H:MM:SS to the nearest second, as on the command line.
function clock(seconds) {
  const whole = Math.max(0, Math.round(seconds)), two = (n) => String(n).padStart(2, "0");
  return `${Math.floor(whole / 3600)}:${two(Math.floor(whole / 60) % 60)}:${two(whole % 60)}`;
}

const timeSeen = (seconds, { is_estimate: isEstimate }) => (isEstimate ? "~" : "") + clock(seconds);
const spanText = ({ start, end }) => `${clock(start)}–${clock(end)}`;
const percent = (p) => (p === 1 ? "100%" : p > 0.99 ? ">99%" : p < 0.01 ? "<1%" : `${Math.round(100 * p)}%`);
const counted = (n, one, many = `${one}s`) => `${n.toLocaleString("en")} ${n === 1 ? one : many}`;
const joined = (...parts) => parts.filter(Boolean).join(" · ");
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const note = (text) => el("span", { className: "soft small" }, text);
const button = (text, onclick, className = "", more = {}) => el("button", { type: "button", onclick, className, ...more }, text);
const BLANK = "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg'/%3E";
const picture = (src, className) => el("img", { className, alt: "", loading: "lazy", src, onerror: ({ target }) => (target.src = BLANK) });
const figures = (pairs) => el("dl", {}, ...pairs.map(([name, value]) => el("div", {}, el("dt", {}, name), el("dd", {}, String(value)))));
const section = (id, title, about, ...content) => el("section", { id }, el("h2", {}, title), about && el("p", { className: "soft" }, about), ...content);
const folded = (text) => text.normalize("NFKD").toLowerCase().replace(/[^\p{L}\p{N}]|\p{Lm}/gu, "");
const nextEvent = (target, name) => new Promise((resolve) => target.addEventListener(name, resolve, { once: true }));

const ICONS = {
  play: "M8 5v14l11-7z",
  pause: "M6 5h4v14H6zM14 5h4v14h-4z",
  back: "M6 6h2v12H6zM18 6v12l-9-6z",
  on: "M16 6h2v12h-2zM6 6v12l9-6z",
  sound: "M4 9v6h4l5 4V5L8 9zM15.5 8.5a5 5 0 0 1 0 7z",
  muted: "M4 9v6h4l5 4V5L8 9zM15 11h6v2h-6z",
  keys: "M3 6h18v12H3zM5 8v2h2V8zm4 0v2h2V8zm4 0v2h2V8zm4 0v2h2V8zM8 14v2h8v-2z",
  full: "M4 4h6v2H6v4H4zM14 4h6v6h-2V6h-4zM4 14h2v4h4v2H4zM18 14h2v6h-6v-2h4z",
};

function iconButton(icon, label, onclick) {
  const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.append(document.createElementNS(svg.namespaceURI, "path"));
  const node = button(svg, onclick, "icon");
  node.show = (icon, label) => {
    svg.firstChild.setAttribute("d", ICONS[icon]);
    node.title = node.ariaLabel = label;
  };
  node.show(icon, label);
  return node;
}

// Replace what a container holds. The focus goes to the new element with the old one's data-key.
function refill(container, ...children) {
  const key = container.contains(document.activeElement) && document.activeElement.dataset.key;
  container.replaceChildren(...children.filter(Boolean));
  if (key) container.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
  return container;
}

// Long lists grow a page at a time, which keeps a feature film quick. Filled again, a list stays as long as it was.
function paged(container, items, pageSize, draw, added = () => {}) {
  const more = button("", () => {
    const fresh = items.slice(container.shown, (container.shown += pageSize)).map(draw);
    more.before(...fresh);
    (fresh[0].matches("button, a") ? fresh[0] : fresh[0].querySelector("button, a, input, [tabindex]"))?.focus({ preventScroll: true });
    count();
  }, "more");
  function count() {
    more.textContent = `Show more (${(items.length - container.shown).toLocaleString("en")} left)`;
    more.hidden = container.shown >= items.length;
    added();
  }
  refill(container, ...items.slice(0, (container.shown ??= pageSize)).map(draw), more);
  count();
  return container;
}

// Size a canvas to its box, and draw on it in CSS pixels.
function surface(canvas) {
  const { width, height } = canvas.getBoundingClientRect();
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  return { pen, width, height };
}

function commandBox(command) {
  const text = el("code", {}, command);
  const copy = button("Copy", () => {
    getSelection().selectAllChildren(text);
    navigator.clipboard?.writeText(command).then(() => (copy.textContent = "Copied"));
  });
  return el("div", { className: "command" }, text, copy);
}

// For a page that is opened as a file: its folder as a word for the shell, wherever that has been moved to.
function ownFolder() {
  let folder;
  try {
    folder = decodeURIComponent(new URL(".", location).pathname).slice(0, -1);
  } catch {
    // Its name is not UTF-8.
  }
  if (location.protocol !== "file:" || !folder) return "FOLDER";
  const onWindows = location.host ? `//${location.host}${folder}` : /^\/[A-Za-z]:/.test(folder) && folder.slice(1);
  if (onWindows) return `"${onWindows.replace(/[`$\u201c-\u201e]/g, "`$&")}"`;
  return /^[\w/.+-]+$/.test(folder) ? folder : `'${folder.replaceAll("'", "'\\''")}'`;
}

function serveCommand() {
  return `${document.body.dataset.program} serve ${ownFolder()}`;
}
