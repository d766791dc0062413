// The data, and small helpers. Text reaches the page only as text nodes, never as markup.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
Object.assign(data.pictures, JSON.parse(byId("views").textContent));
const people = new Map(data.people.map((person) => [person.id, person]));
const tracksOf = new Map(data.people.map((person) => [person.id, []]));
for (const track of data.tracks) tracksOf.get(track.person)?.push(track);

function el(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

function clock(seconds) {
  const whole = Math.floor(seconds), two = (n) => String(n).padStart(2, "0");
  const minutes = Math.floor(whole / 60);
  return (whole >= 3600 ? `${Math.floor(minutes / 60)}:${two(minutes % 60)}` : minutes) + `:${two(whole % 60)}`;
}

const length = (seconds) => (seconds < 60 ? `${seconds.toFixed(1)} s` : clock(seconds));
const percent = (p) => (p === 1 ? "100%" : p > 0.99 ? ">99%" : p < 0.01 ? "<1%" : `${Math.round(100 * p)}%`);
const counted = (n, one, many = `${one}s`) => `${n} ${n === 1 ? one : many}`;
const note = (text) => el("span", { className: "soft small" }, text);
const button = (text, onclick, className = "") => el("button", { type: "button", onclick, className }, text);
const labelOf = (track) => people.get(track.person)?.label ?? "Unnamed";
const colourOf = (track) => people.get(track.person)?.colour ?? "#aab0b8";
const picture = (id, className) => el("img", { className, alt: "", src: `data:image/jpeg;base64,${data.pictures[id]}` });
const figures = (pairs) => el("dl", {}, ...pairs.map(([name, value]) => el("div", {}, el("dt", {}, name), el("dd", {}, String(value)))));

// Long lists grow a page at a time, which keeps a feature film's report quick.
function paged(container, items, pageSize, draw, added = () => {}) {
  let shown = 0;
  const more = button("", next, "more");
  function next() {
    more.remove();
    container.append(...items.slice(shown, (shown += pageSize)).map(draw));
    more.textContent = `Show more (${items.length - shown} left)`;
    if (shown < items.length) container.append(more);
    added();
  }
  next();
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
