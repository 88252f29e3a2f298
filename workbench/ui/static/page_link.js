// What differs between front ends: how a still copy is written and hidden, and whether news must be asked for.

const VIEW = "application/vnd.jupyter.widget-view+json";
const ASK_MS = { seen: 150, unseen: 2000 };

// The copy is the two outputs that follow the widget, in JupyterLab's model of the notebook.
function write(notebook, { widget, bundles, metadata }) {
  for (const { outputs } of notebook.cells) {
    for (let at = 0; at < (outputs?.length ?? 0); at++) {
      if (outputs.get(at).data[VIEW]?.model_id !== widget) continue;
      for (const [number, data] of Object.entries(bundles)) {
        const index = at + 1 + Number(number);
        const old = outputs.get(index)?.data;
        // An equal copy would only mark the notebook as unsaved.
        if (old && Object.keys({ ...old, ...data }).some((type) => old[type] !== data[type])) {
          outputs.set(index, { output_type: "display_data", data, metadata });
        }
      }
    }
  }
}

function notebookOf(model) {
  const notebook = model.widget_manager?.context?.model;
  return notebook?.cells?.[Symbol.iterator] && notebook; // JupyterLab 3 has another model
}

function initialize({ model }) {
  const notebook = notebookOf(model);
  if (!notebook) return;
  model.on("msg:custom", (message) => message.bundles && write(notebook, message));
  model.send({ host: "lab" });
}

function render({ model, el }) {
  // The style is part of the view, so the copy is hidden for just as long as the panel is there.
  const style = document.createElement("style");
  style.textContent = `.${model.get("copy_class")} { display: none !important; }`;
  el.append(style);

  // A lesson has a dozen panels, and one that is scrolled out of sight can wait.
  let timer;
  let isSeen = true;
  const watcher = new IntersectionObserver((entries) => (isSeen = entries.at(-1).isIntersecting));
  model.on("msg:custom", ({ ask }) => {
    if (!ask) return;
    if (el.closest(".kw-live")) watcher.observe(el.closest(".kw-live"));
    clearTimeout(timer);
    timer = setTimeout(() => model.send({}), isSeen ? ASK_MS.seen : ASK_MS.unseen);
  });
  model.send(notebookOf(model) ? {} : { host: "other" });
  // Colab would put a tall output behind a scroll bar of its own.
  window.google?.colab?.output?.setIframeHeight?.(0, true, { maxHeight: 10000 });
  return () => {
    clearTimeout(timer);
    watcher.disconnect();
  };
}

export default { initialize, render };
