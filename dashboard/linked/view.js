// The linked view: curves, the image and the panels, sharing one selection, zoom and mark.

const BRUSH_SHARE = 0.025;

class LinkedView {
  constructor(root) {
    Object.assign(this, { root, panels: new Map(), charts: [], zoom: WHOLE_VIEW, tool: "Lasso" });
    Object.assign(this, { selection: null, veil: null, hovered: null, chosen: null });
    this.top = element("div", "fb-top", root);
    const figure = element("figure", "fb-image", this.top);
    this.caption = element("figcaption", "", figure);
    this.image = stage(figure, "fb-picture", "The image, with the selected pixels lit");
    this.buildToolbar(element("div", "fb-toolbar", root));
    this.grid = element("div", "fb-grid", root);
    onDrag(this.image.canvas, (down) => this.brush(down.shiftKey));
    this.observer = new ResizeObserver(() => this.resize());
    this.observer.observe(root);
  }

  buildToolbar(bar) {
    const button = (parent, text, title, onclick) =>
      Object.assign(element("button", "", parent, text), { title, onclick });
    const tools = element("div", "fb-group", bar);
    this.tools = [
      button(tools, "Lasso", "Drag around points to select them; Shift adds", () => this.use("Lasso")),
      button(tools, "Move", "Drag to move the projections, scroll to zoom", () => this.use("Move")),
    ];
    const zooms = element("div", "fb-group", bar);
    button(zooms, "+", "Zoom in (Ctrl and scroll)", () => this.zoomBy(1.6));
    button(zooms, "−", "Zoom out", () => this.zoomBy(1 / 1.6));
    button(zooms, "Fit", "Show all points", () => this.setZoom(WHOLE_VIEW));
    this.clear = button(element("div", "fb-group", bar), "Clear", "Select nothing", () => this.select(null));
    this.summary = element("span", "fb-summary", bar);
    this.summary.setAttribute("aria-live", "polite");
    this.legend = element("span", "fb-legend", bar);
    this.use(this.tool);
  }

  // Shows new data. The zoom stays, and so does the selection while the image is the same.
  async show(data) {
    this.latest = data;
    const changed = this.scene?.id !== data.scene.id;
    const scene = changed ? await Scene.load(data.scene) : this.scene;
    if (this.latest !== data) return;
    this.scene = scene;
    if (changed) this.selection = this.veil = null;
    this.caption.textContent = this.caption.title = scene.caption;
    this.image.box.style.setProperty("--fb-aspect", scene.width / scene.height);
    this.legend.replaceChildren();
    for (const { label, colour, shape } of data.legend) {
      element("span", `fb-key fb-${shape}`, this.legend, label).style.setProperty("--fb-colour", colour);
    }
    this.showPanels(data);
    this.draw();
    this.mark();
    await Promise.all(data.charts.map((figure, index) => this.chart(index).show(figure)));
    this.root.dataset.shown = data.id;
  }

  showPanels(data) {
    const old = this.panels;
    this.panels = new Map(data.panels.map(({ id }) => [id, old.get(id) ?? new Panel(this, id)]));
    this.grid.style.setProperty("--fb-columns", data.columns);
    this.grid.replaceChildren(...[...this.panels.values()].map((panel) => panel.node));
    for (const panel of data.panels) this.panels.get(panel.id).show(panel, this.scene);
    if (!this.panels.has(this.chosen)) this.chosen = null;
    this.hovered = null;
  }

  chart(index) {
    if (!this.charts[index]) {
      this.charts[index] = new Curves(this.top, this);
      this.top.append(this.caption.parentNode);
    }
    return this.charts[index];
  }

  draw() {
    if (!this.scene) return;
    const layers = [this.scene.picture, this.veil].filter(Boolean);
    drawPicture(this.image.canvas, this.scene, layers, this.scene.boxes);
    for (const panel of this.panels.values()) panel.draw();
    this.clear.disabled = !this.selection;
    this.summary.textContent = this.selection
      ? this.scene.describe(this.selection)
      : "Lasso a projection, or brush the image";
  }

  resize() {
    if (this.width === this.root.clientWidth) return;
    this.width = this.root.clientWidth;
    this.draw();
    for (const chart of this.charts) chart.resize();
  }

  select(selection, adding = false) {
    if (selection && adding && this.selection) {
      const { grid } = [selection, this.selection].sort((a, b) => a.grid.stride - b.grid.stride)[0];
      const [first, second] = [selection, this.selection].map((s) => resample(s.cells, s.grid, grid));
      selection = { grid, cells: first.map((lit, cell) => lit | second[cell]) };
    }
    this.selection = selection?.cells.includes(1) ? selection : null;
    this.veil = this.selection && veilOf(this.selection);
    for (const panel of this.panels.values()) panel.light();
    this.draw();
  }

  brush(adding) {
    const { width, height, grid } = this.scene;
    const radius = BRUSH_SHARE * width;
    this.image.box.style.setProperty("--fb-brush", `${2 * BRUSH_SHARE * this.image.canvas.clientWidth}px`);
    const end = (path) => {
      this.image.trace([]);
      const cells = cellsNearPath(grid, path.map(([x, y]) => [x * width, y * height]), radius);
      this.select({ grid, cells }, adding);
    };
    return { move: this.image.trace, end };
  }

  use(tool) {
    this.tool = this.root.dataset.tool = tool;
    for (const button of this.tools) button.setAttribute("aria-pressed", button.textContent === tool);
  }

  zoomBy(factor, [x, y] = [0.5, 0.5]) {
    const from = this.zoom;
    const span = Math.max(from.span / factor, SPAN / 200);
    const lost = from.span - span;
    this.setZoom(span >= WHOLE_VIEW.span ? WHOLE_VIEW : { x: from.x + x * lost, y: from.y + y * lost, span });
  }

  setZoom(zoom) {
    this.zoom = zoom;
    cancelAnimationFrame(this.frame);
    this.frame = requestAnimationFrame(() => this.panels.forEach((panel) => panel.drawProjection()));
  }

  get marked() {
    return this.hovered ?? this.chosen;
  }

  hover(id) {
    this.hovered = id;
    this.mark();
  }

  choose(id) {
    this.chosen = this.chosen === id ? null : id;
    this.mark();
  }

  mark() {
    for (const [id, panel] of this.panels) {
      panel.node.classList.toggle("fb-marked", id === this.marked);
      panel.heading.setAttribute("aria-pressed", id === this.chosen);
    }
    for (const chart of this.charts) chart.mark();
  }
}

export default function ({ data, parentElement }) {
  const root = parentElement.querySelector(".fb-view");
  root.view ??= new LinkedView(root);
  root.view.show(data);
  return () => root.view.observer.disconnect();
}
