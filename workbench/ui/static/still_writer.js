// Writes a panel's still copy into the two outputs that follow its widget, in JupyterLab's model of the notebook.

const VIEW = "application/vnd.jupyter.widget-view+json";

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

export default {
  initialize({ model }) {
    const notebook = model.widget_manager?.context?.model;
    if (!notebook?.cells) return;
    model.on("msg:custom", (copy) => write(notebook, copy));
    model.send({});
  },
};
