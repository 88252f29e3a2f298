// Shows HTML that Python has already escaped.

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

function render({ model, el }) {
  const show = () => (el.innerHTML = model.get("value"));
  el.addEventListener("mouseover", ({ target }) => light(el, target, false));
  el.addEventListener("click", ({ target, clientX, clientY }) => {
    light(el, target, true);
    if (target.dataset.link) model.send({ link: Number(target.dataset.link) });
    if (!target.matches(".kw-clickable")) return;
    const box = target.getBoundingClientRect();
    model.send({ across: (clientX - box.left) / box.width, down: (clientY - box.top) / box.height });
  });
  model.on("change:value", show);
  show();
}

export default { render };
