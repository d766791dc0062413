// A page's keys. They are shown on its buttons, and do nothing while a box is typed in or a dialog is open.
function onKeys(signal, handlers) {
  addEventListener("keydown", (event) => {
    const { target } = event;
    if (event.defaultPrevented || event.altKey || document.querySelector("dialog[open]") || target.matches("input:is([type=text], [type=search])")) return;
    if (target.matches("select") && !(event.key === " " && target.closest(".controls"))) return;
    if (target.matches("[type=range]") && event.key.startsWith("Arrow")) return;
    if (["Enter", " "].includes(event.key) && target.matches("button, a, summary, input[type=checkbox]") && target.matches(":focus-visible")) return;
    const digit = /^(?:Digit|Numpad)(\d)$/.exec(event.code)?.[1]; // on some layouts the key's own sign is not the digit
    const letter = /^\p{L}$/u.test(event.key) && !/[a-z]/i.test(event.key) && /^Key(.)$/.exec(event.code)?.[1]; // a layout with no Latin letters
    const name = (event.ctrlKey || event.metaKey ? `ctrl+${event.shiftKey ? "shift+" : ""}` : "") + (digit ?? (letter || event.key).toLowerCase());
    if (!handlers[name]) return;
    event.preventDefault();
    if (!event.repeat || name.startsWith("arrow")) handlers[name](event); // a held key must not answer many questions
  }, { signal });
}

// A click would leave the focus on a button, where Enter or Space would press it again instead of doing the page's job.
addEventListener("click", (event) => event.detail && event.target.closest("main button, #toasts button")?.blur(), { capture: true });

function keyButton(key, text, run, className = "") {
  const node = button(el("kbd", { ariaHidden: true }, key), run, className, { "data-key": `key ${key}` });
  node.append(text);
  return node;
}
