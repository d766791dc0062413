// Ask for a name, with suggestions. What is half typed is kept as a draft, and leaving the page with one is warned of.
let nameBox = null;

// `suggest` turns the text into a list of {name, role, face, hint, id}. It resolves to the name, or to null.
// Of two people with one name, it resolves to the id of the one who was chosen.
function askName({ title, faces, draftKey, suggest, start, verb = "Save", mustChoose = false, about = "Giving someone else's name merges the two." }) {
  const key = `draft ${draftKey}`, list = el("div", { id: "suggestions", role: "listbox", ariaLabel: "Suggestions" });
  const input = el("input", { type: "text", placeholder: "Name", ariaLabel: "Name", role: "combobox", autocomplete: "off", spellcheck: false,
    maxLength: setup.max_name, value: start ?? sessionStorage.getItem(key) ?? "", "aria-controls": "suggestions", ariaExpanded: true, ariaAutoComplete: "list" });
  const submit = el("button", { className: "primary" }, verb);
  let offered = [], chosen = -1, finish;

  function choose(index) {
    chosen = index;
    [...list.children].forEach((row, i) => (row.ariaSelected = i === index));
    input.setAttribute("aria-activedescendant", list.children[index]?.id ?? "");
    list.children[index]?.scrollIntoView({ block: "nearest" });
    submit.disabled = index < 0 && (mustChoose || !input.value.trim());
  }

  async function typed() {
    const text = input.value;
    sessionStorage.setItem(key, text);
    choose(-1);
    const found = await Promise.resolve(suggest(text)).catch(() => []);
    if (text !== input.value) return;
    const hasNamesake = (each) => each.id && found.some((other) => other.name === each.name && other.id && other.id !== each.id);
    const answers = found.map((each) => ({ ...each, answer: hasNamesake(each) ? each.id : each.name }));
    offered = answers.filter((each, i) => answers.findIndex((other) => other.answer === each.answer) === i).slice(0, 30);
    // What Enter will do is always the marked row, so that part of a name is never taken for a choice unawares.
    const isTyped = (words) => words?.toLowerCase() === text.trim().toLowerCase();
    const players = offered.filter((each) => isTyped(each.role));
    const same = offered.indexOf(offered.find((each) => isTyped(each.name)) ?? (players.length === 1 ? players[0] : null));
    if (text.trim() && same < 0 && !mustChoose) offered.unshift({ name: text.trim(), hint: "a new name" });
    list.replaceChildren(...offered.map(({ name, face, hint, answer = name }, i) => el("div", { id: `suggestion-${i}`, role: "option", className: "with-face", onclick: () => finish(answer) },
      face ? picture(face, "face") : el("span", { className: "face initial" }, [...name][0]), el("span", {}, el("b", {}, name), hint && note(hint)))));
    choose(text.trim() && offered.length ? Math.max(0, same) : -1);
  }

  input.oninput = typed;
  input.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) event.preventDefault(), choose(clamp(chosen + step, -1, offered.length - 1));
  };
  const onsubmit = (event) => (event.preventDefault(), submit.disabled || finish(offered[chosen]?.answer ?? input.value.trim()));
  const heading = el("div", { className: "with-face" }, ...faces.slice(0, 3).map((src) => picture(src, "face")), el("h2", {}, title));
  const dialog = el("dialog", { className: "naming", ariaLabel: title },
    el("form", { onsubmit }, heading, el("div", { className: "row" }, input, submit, button("Cancel", () => finish(null))), note(about), list));
  document.body.append(dialog);
  dialog.showModal();
  input.setSelectionRange(input.value.length, input.value.length);
  typed();
  return new Promise((resolve) => {
    finish = (name, keepsDraft = false) => {
      if (!keepsDraft) sessionStorage.removeItem(key);
      dialog.onclose = nameBox = null;
      dialog.close();
      dialog.remove();
      resolve(name || null);
    };
    dialog.onclose = () => finish(null);
    nameBox = { input, leave: () => finish(null, true) };
  });
}

addEventListener("beforeunload", (event) => nameBox?.input.value.trim() && event.preventDefault());

const fits = (text, ...names) => text.split(/\s+/).every((word) => folded(names.join("")).includes(folded(word)));
const libraryNames = async (text) => (setup.is_library && text.trim() ? ask(`names?q=${encodeURIComponent(text)}`) : []);
