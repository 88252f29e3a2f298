// Shows HTML that Python has already escaped.

const GONE_MS = 1500;

function light(root, target, reveal) {
  for (const each of root.querySelectorAll(".kw-listing .kw-lit")) each.classList.remove("kw-lit");
  const row = target.closest("[data-line]");
  if (!row) return;
  for (const pane of row.closest(".kw-listing").querySelectorAll(".kw-pane")) {
    const rows = pane.querySelectorAll(`[data-line="${Number(row.dataset.line)}"]`);
    for (const each of rows) each.classList.add("kw-lit");
    if (reveal && rows.length && !pane.contains(row)) pane.scrollTop = rows[0].offsetTop - 40;
  }
}

// Ctrl+Enter belongs to the panel that was last used. A click on a button need not leave the focus there.
function listenForRun() {
  let panel;
  const enter = ({ target }) => (panel = target.closest?.(".kw-live"));
  window.addEventListener("pointerdown", enter, true);
  window.addEventListener("focusin", (event) => event.target.contains(panel ?? null) || enter(event), true);
  const run = (event) => {
    const { target } = event;
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || !panel?.isConnected) return;
    const primary = panel.querySelector("button.mod-primary:not(.jupyter-widgets-disconnected)");
    if (!primary || target.matches(".kw-input") || !(target.contains(panel) || panel.contains(target))) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    if (target.matches("input")) target.dispatchEvent(new Event("change", { bubbles: true }));
    primary.click();
  };
  window.addEventListener("keydown", run, true);
}

// A page that is stepped through is replaced at each step, and must not lose the focus or jump about.
function replace(el, page) {
  const focused = el.contains(document.activeElement) && document.activeElement.getAttribute("aria-label");
  const scrolled = el.querySelector(".kw-follows")?.scrollTop ?? 0;
  el.innerHTML = page;
  const controls = [...el.querySelectorAll("[aria-label]")];
  controls.find((each) => each.getAttribute("aria-label") === focused)?.focus({ preventScroll: true });
  const follow = () => {
    const pane = el.querySelector(".kw-follows");
    const top = pane?.querySelector(".kw-lit")?.offsetTop;
    if (top === undefined) return;
    const isInView = top >= scrolled && top < scrolled + pane.clientHeight - 30;
    pane.scrollTop = isInView ? scrolled : top - pane.clientHeight / 2;
  };
  el.isConnected ? follow() : setTimeout(follow, 200);
}

function go(model, control) {
  const { tab, view } = JSON.parse(control.dataset.go);
  if (control.matches("input")) {
    if (control.value === control.defaultValue || control.value === "") return;
    control.defaultValue = control.value;
    view[control.dataset.key] = control.type === "text" ? control.value : Number(control.value);
  }
  model.send({ tab, view });
}

function render({ model, el }, views) {
  const show = () => replace(el, model.get("value"));
  el.addEventListener("change", ({ target }) => target.dataset.go && go(model, target));
  // JupyterLab keeps Enter from committing a field.
  el.addEventListener("keydown", ({ target, key }) => key === "Enter" && target.matches("input[data-go]") && go(model, target));
  el.addEventListener("mouseover", ({ target }) => light(el, target, false));
  el.addEventListener("click", ({ target, clientX, clientY }) => {
    light(el, target, true);
    const control = target.closest("[data-go]:not(input)");
    if (control) go(model, control);
    if (target.dataset.link) model.send({ link: Number(target.dataset.link) });
    if (!target.matches(".kw-clickable")) return;
    const box = target.getBoundingClientRect();
    model.send({ across: (clientX - box.left) / box.width, down: (clientY - box.top) / box.height });
  });
  model.on("change:value", show);
  show();
  views.add(el);
  return () => {
    views.delete(el);
    // A cell that is moved gets a new view at once.
    setTimeout(() => views.size || model.send({ gone: true }), GONE_MS);
  };
}

if (!window.kernelWorkbenchListens) listenForRun();
window.kernelWorkbenchListens = true;

export default () => {
  const views = new Set();
  return { render: (context) => render(context, views) };
};
