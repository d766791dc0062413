// Messages at the foot of the window. A fault stays until it is closed, and a new message replaces one with its key.
const TOAST_MS = 12000;
const toastWith = (key) => [...byId("toasts").children].find((each) => each.key === key);
const dropToast = (key) => toastWith(key)?.remove();

function toast(text, { key = text, isFault = false, action = null, lines = [], warnings = [] } = {}) {
  const details = el("div", { className: "lines small" });
  const node = el("div", { key, className: `toast ${isFault ? "fault" : ""}`, role: isFault ? "alert" : "status" },
    el("div", {}, inLibraryWords(text), details), action && button(action.label, () => (node.remove(), action.run())), button("×", () => node.remove(), "bare", { ariaLabel: "Dismiss" }));
  const expire = () => (node.matches(":hover, :focus-within") || server.isBusy ? node.add([]) : node.remove());
  node.add = (more, lasting = []) => {
    details.append(...[...new Set([...more, ...lasting])].map((line) => el("div", { className: lasting.includes(line) ? "warning" : "" }, inLibraryWords(line))));
    clearTimeout(node.timer);
    if (!isFault && !details.querySelector(".warning")) node.timer = setTimeout(expire, TOAST_MS);
  };
  node.add(lines, warnings);
  dropToast(key);
  byId("toasts").append(node);
}

const showFault = (error) => toast(error.message, { isFault: true, key: error.code === "away" ? "away" : error.message });

// The page makes room for the messages, so that they hide no control for good.
new ResizeObserver(([{ contentRect }]) => document.body.style.setProperty("--toasts", `${contentRect.height}px`)).observe(byId("toasts"));

// What a change did to the results, which is known a moment after it is saved.
function showNotice({ film, lines, warnings, is_fault: isFault }) {
  if (isFault) toast(lines.join(" "), { isFault });
  else if (toastWith("change")) toastWith("change").add(lines, warnings);
  else if (!film || film === currentFilm?.id) toast("The results were brought up to date.", { key: "change", lines, warnings });
}
