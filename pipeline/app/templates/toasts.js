// Messages at the foot of the window. A fault stays until it is closed, and a new message replaces one with its key.
const TOAST_MS = 12000;
const toastWith = (key) => [...byId("toasts").children].find((each) => each.key === key);
const dropToast = (key) => toastWith(key)?.remove();

function toast(text, { key = text, isFault = false, action = null, lines = [] } = {}) {
  const details = el("div", { className: "lines small" });
  const node = el("div", { key, className: `toast ${isFault ? "fault" : ""}`, role: isFault ? "alert" : "status" },
    el("div", {}, text, details), action && button(action.label, () => (node.remove(), action.run())), button("×", () => node.remove(), "bare", { ariaLabel: "Dismiss" }));
  const expire = () => (node.matches(":hover, :focus-within") || server.isBusy ? node.add([]) : node.remove());
  node.add = (more) => {
    details.append(...more.map((line) => el("div", { className: line.startsWith("Warning") ? "warning" : "" }, line)));
    clearTimeout(node.timer);
    if (!isFault && !details.querySelector(".warning")) node.timer = setTimeout(expire, TOAST_MS);
  };
  node.add(lines);
  dropToast(key);
  byId("toasts").append(node);
}

const showFault = (error) => toast(error.message, { isFault: true, key: error.isAway ? "away" : error.message });

// What a change did to the results, which is known a moment after it is saved.
function showNotice({ film, lines, is_fault: isFault }) {
  if (isFault) toast(lines.join(" "), { isFault });
  else if (toastWith("change")) toastWith("change").add(lines);
  else if (!film || film === currentFilm?.id) toast("The results were brought up to date.", { key: "change", lines });
}
