// A CUDA editor with no dependencies: a transparent textarea over a highlighted copy of its text.
// The browser's own textarea supplies selection, input methods and undo.

const INDENT = "  ";
const QUIET_MS = 300;

const words = (list) => `\\b(?:${list.trim().split(/\s+/).join("|")})\\b`;
const tokens = (patterns) =>
  new RegExp(Object.entries(patterns).map(([kind, pattern]) => `(?<${kind}>${pattern})`).join("|"), "gm");
const NUMBER = String.raw`(?:\b\d|\.\d)(?:[eEpP][-+]|[\w.])*`;
const MACRO = String.raw`\b[A-Z][A-Z0-9_]+\b`;
const TOKENS = {
  formulas: tokens({
    comment: "#.*",
    type: String.raw`^[ \t]*\w+(?=[ \t]*[=:])`,
    keyword: String.raw`\b\w+(?=\()`,
    cuda: words("block grid usual"),
    number: NUMBER,
    macro: MACRO,
  }),
  cuda: tokens({
    comment: String.raw`//.*|/\*[^]*?(?:\*/|$(?![^]))`,
    string: String.raw`"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])+'`,
    directive: String.raw`^[ \t]*#[ \t]*\w+`,
    cuda: words(String.raw`__\w+ threadIdx blockIdx blockDim gridDim warpSize atomic[A-Z]\w*`),
    keyword: words(`alignas asm auto break case class const constexpr continue default do else enum extern
      false for if inline namespace nullptr reinterpret_cast return sizeof static static_assert static_cast
      struct switch template true typedef typename union using volatile while`),
    type: words(String.raw`void bool signed unsigned size_t dim3 floatX half2? u?int\d+_t
      u?(?:char|short|int|long|float|double)[1-4]?`),
    number: NUMBER,
    macro: MACRO,
  }),
};

function element(tag, className, text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

function highlightedLines(text, language) {
  const lines = [element("div", "kw-line")];
  const append = (piece, kind) =>
    piece.split("\n").forEach((part, index) => {
      if (index) lines.push(element("div", "kw-line"));
      if (part) lines.at(-1).append(kind ? element("span", `kw-${kind}`, part) : part);
    });
  let position = 0;
  for (const match of text.matchAll(TOKENS[language])) {
    append(text.slice(position, match.index));
    append(match[0], Object.keys(match.groups).find((kind) => match.groups[kind] !== undefined));
    position = match.index + match[0].length;
  }
  append(text.slice(position));
  return lines;
}

// execCommand is deprecated, but it is the only way to edit a textarea and keep its undo history.
function type(text) {
  document.execCommand(text ? "insertText" : "delete", false, text);
}

function lineStart(input) {
  return input.value.slice(0, input.selectionStart).lastIndexOf("\n") + 1;
}

function indent(input, outward) {
  const { value, selectionStart, selectionEnd } = input;
  if (!outward && !value.slice(selectionStart, selectionEnd).includes("\n")) return type(INDENT);
  const start = lineStart(input);
  const last = selectionEnd > selectionStart ? selectionEnd - 1 : selectionEnd;
  const end = (value + "\n").indexOf("\n", last);
  const before = value.slice(start, end);
  const after = outward ? before.replace(/^( {1,2}|\t)/gm, "") : before.replace(/^(?=.)/gm, INDENT);
  if (after === before) return;
  input.setSelectionRange(start, end);
  type(after);
  const caret = Math.max(start, selectionStart + after.length - before.length);
  if (selectionStart === selectionEnd) input.setSelectionRange(caret, caret);
  else input.setSelectionRange(start, start + after.length);
}

function newLine(input) {
  const line = input.value.slice(lineStart(input), input.selectionStart);
  type("\n" + line.match(/^[ \t]*/)[0] + (line.trimEnd().endsWith("{") ? INDENT : ""));
}

// The editor keeps its keys from JupyterLab, so this one is passed on, once Python has put the edit in the still copy.
function saveNotebook(el, { key, code, keyCode, ctrlKey, metaKey }) {
  const press = new KeyboardEvent("keydown", { key, code, keyCode, ctrlKey, metaKey, bubbles: true, cancelable: true });
  setTimeout(() => el.closest(".jp-Notebook")?.dispatchEvent(press), 2 * QUIET_MS);
}

// Typing waits in the browser until Python has it, so it outlives a kernel that is busy or was restarted.
const unsaved = {
  key: (file) => `kernel-workbench:unsaved:${file}`,
  keep(file, base, text) {
    attempt(() => localStorage.setItem(this.key(file), JSON.stringify({ base, text })));
  },
  // The waiting text, if it was typed over `base` and differs from it. Anything else is out of date.
  over(file, base) {
    const kept = attempt(() => JSON.parse(localStorage.getItem(this.key(file))));
    if (kept?.base === base && kept.text !== base) return kept.text;
    attempt(() => localStorage.removeItem(this.key(file)));
  },
};

// A browser may forbid storage, or have no room.
function attempt(action) {
  try {
    return action();
  } catch {}
}

function render({ model, el }, views) {
  const gutter = element("div", "kw-gutter");
  const code = element("div", "kw-code");
  const input = element("textarea", "kw-input");
  const sheet = element("div", "kw-sheet");
  const scroller = element("div", "kw-editor");
  Object.assign(input, { spellcheck: false, wrap: "off", autocapitalize: "off" });
  input.ariaLabel = "CUDA source. Control+Enter runs it. Escape, then Tab, leaves the editor.";
  code.ariaHidden = gutter.ariaHidden = "true";
  input.dataset.lmSuppressShortcuts = "true";
  sheet.append(code, input);
  scroller.append(gutter, sheet);
  el.append(scroller);

  let file, revision, unsent, tabLeaves;

  function paint(marks = []) {
    const lines = highlightedLines(input.value, model.get("language"));
    const numbers = lines.map((_, index) => element("div", "kw-line", index + 1));
    for (const { line, severity, text } of marks.filter((mark) => lines[mark.line - 1])) {
      lines[line - 1].classList.add(`kw-${severity}`);
      numbers[line - 1].classList.add(`kw-${severity}`);
      numbers[line - 1].title += `${text}\n`;
    }
    code.replaceChildren(...lines);
    gutter.replaceChildren(...numbers);
  }

  function showMarks() {
    if (unsent || input.value !== model.get("text")) return;
    paint(model.get("marks"));
    const first = code.querySelector(".kw-error");
    const top = first ? first.offsetTop - scroller.scrollTop : 0;
    if (top < 0 || top > scroller.clientHeight - 40) scroller.scrollTop += top - scroller.clientHeight / 2;
  }

  function send() {
    if (!unsent) return;
    unsent = clearTimeout(unsent);
    model.send({ type: "edit", file, text: input.value });
  }

  function load() {
    send();
    if (file !== model.get("file")) scroller.scrollTop = 0;
    file = model.get("file");
    scroller.dataset.language = model.get("language");
    revision = model.get("revision");
    const waiting = unsaved.over(file, model.get("text"));
    input.value = waiting ?? model.get("text");
    if (waiting !== undefined) model.send({ type: "edit", file, text: waiting });
    paint();
    showMarks();
  }

  function acknowledged() {
    if (file === model.get("file") && revision === model.get("revision")) keepTyping();
  }

  function keepTyping() {
    unsaved.keep(file, model.get("text"), input.value);
  }

  function follow(text) {
    input.value = text;
    paint();
  }

  input.addEventListener("input", () => {
    clearTimeout(unsent);
    unsent = setTimeout(send, QUIET_MS);
    keepTyping();
    paint();
    input.scrollTop = input.scrollLeft = 0;
    for (const other of views) if (other !== follow) other(input.value);
  });
  input.addEventListener("blur", send);
  // The browser scrolls the caret into view, but knows nothing of the line numbers that lie over the text.
  input.addEventListener("keyup", () => {
    if (!scroller.scrollLeft || input.selectionStart !== input.selectionEnd) return;
    const before = element("span", "", input.value.slice(lineStart(input), input.selectionStart));
    code.firstChild.append(before);
    const caret = before.offsetWidth;
    before.remove();
    scroller.scrollLeft = Math.min(scroller.scrollLeft, caret);
  });
  // JupyterLab cancels edits in an output area unless they are kept from it.
  input.addEventListener("beforeinput", (event) => event.stopPropagation(), true);
  input.addEventListener("keydown", (event) => {
    event.stopPropagation();
    const leaves = tabLeaves;
    if (event.key !== "Shift") tabLeaves = event.key === "Escape";
    if (event.isComposing) return;
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
      send();
      model.send({ type: "run" });
    } else if (event.key === "s" && (event.ctrlKey || event.metaKey)) {
      send();
      saveNotebook(el, event);
    } else if (event.key === "Enter") newLine(input);
    else if (event.key === "Tab" && !leaves) indent(input, event.shiftKey);
    else return;
    event.preventDefault();
  });

  model.on("change:revision", load);
  model.on("change:text", acknowledged);
  model.on("change:marks", showMarks);
  views.add(follow);
  load();
  return () => {
    send();
    views.delete(follow);
  };
}

export default () => {
  const views = new Set();
  return { render: (context) => render(context, views) };
};
