// The linked view's buttons, its line about the selection, and its legend.

class Toolbar {
  constructor(parent, view) {
    this.view = view;
    const bar = element("div", "fb-toolbar", parent);
    const group = () => element("div", "fb-group", bar);
    const [tools, zooms, others, files] = [group(), group(), group(), group()];
    this.tools = [
      button(tools, "Lasso", "Drag around points to select them; Shift adds", () => this.use("Lasso")),
      button(tools, "Move", "Drag to move the projections, scroll to zoom", () => this.use("Move")),
    ];
    button(zooms, "+", "Zoom in (Ctrl and scroll)", () => view.zoomBy(1.6));
    button(zooms, "−", "Zoom out", () => view.zoomBy(1 / 1.6));
    button(zooms, "Fit", "Show all points", () => view.setZoom(WHOLE_VIEW));
    this.clear = button(others, "Clear", "Select nothing", () => view.select(null));
    button(files, "PNG", "Download the projections", () => savePanels(view));
    button(files, "CSV", "Download the projections' points", () => savePoints(view));
    this.summary = element("span", "fb-summary", bar);
    this.summary.setAttribute("aria-live", "polite");
    this.legend = element("span", "fb-legend", bar);
    this.use("Lasso");
  }

  use(tool) {
    this.tool = this.view.root.dataset.tool = tool;
    for (const each of this.tools) each.setAttribute("aria-pressed", each.textContent === tool);
  }

  showLegend(keys) {
    this.legend.replaceChildren();
    for (const { label, colour, shape } of keys) {
      element("span", `fb-key fb-${shape}`, this.legend, label).style.setProperty("--fb-colour", colour);
    }
  }

  showSelection() {
    const { selection, scene } = this.view;
    this.clear.disabled = !selection;
    this.summary.textContent = selection ? scene.describe(selection) : "Lasso a panel, or brush the image";
  }
}
