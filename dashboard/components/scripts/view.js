// The linked view: curves, the image and the panels, sharing one selection, zoom and mark.

const BRUSH_SHARE = 0.025;

class LinkedView {
  constructor(parent, send) {
    Object.assign(this, { panels: new Map(), zoom: WHOLE_VIEW, link: new Link(this, send) });
    Object.assign(this, { selection: null, veil: null, hovered: null, chosen: null });
    this.root = element("div", "fb fb-view", parent);
    const top = element("div", "fb-top", this.root);
    this.charts = [new Curves(top, this), new Curves(top, this)];
    const figure = element("figure", "fb-image", top);
    this.caption = element("span", "", element("figcaption", "", figure));
    this.image = stage(figure, "fb-picture", "The image, with the selected pixels lit");
    this.toolbar = new Toolbar(this.root, this);
    this.grid = element("div", "fb-grid", this.root);
    onDrag(this.image.canvas, (down) => this.brush(down.shiftKey));
    this.observer = onResize(this.root, () => this.draw());
    this.showing = Promise.resolve();
  }

  close() {
    clearTimeout(this.link.timer);
    this.observer.disconnect();
    for (const chart of this.charts) chart.close();
  }

  // Shows data in the order it came, and never under a lasso that is being drawn.
  show(data) {
    this.showing = this.showing.then(dragEnded).then(() => this.update(data)).catch(reportError);
  }

  async update({ scene, panels, columns, legend, charts, link }) {
    const newScene = this.scene?.id !== scene.id;
    const news = this.link.news(link, newScene);
    const linked = news.includes("selection") && (await selectionFromText(link.selection));
    if (newScene) this.scene = await Scene.load(scene);
    if (linked !== false) this.setSelection(linked);
    if (news.includes("zoom")) this.zoom = zoomFromText(link.zoom);
    if (news.includes("marked")) this.chosen = link.marked || null;
    this.caption.textContent = this.caption.title = scene.caption;
    this.root.style.setProperty("--fb-aspect", scene.width / scene.height);
    this.toolbar.showLegend(legend);
    if (this.showPanels(panels, columns) || news.length) this.draw();
    this.mark();
    await Promise.all(this.charts.map((chart, index) => chart.show(charts[index])));
    this.root.dataset.shown = [scene.caption, ...this.panels.keys()].join(" | ");
    this.root.dataset.waiting = panels.filter((panel) => panel.status).length;
  }

  // Returns whether anything needs drawing again.
  showPanels(panels, columns) {
    const old = this.panels;
    const rearranged = String([...old.keys()]) !== String(panels.map(({ id }) => id));
    if (rearranged) {
      this.panels = new Map(panels.map(({ id }) => [id, old.get(id) ?? new Panel(this, id)]));
      this.grid.replaceChildren(...[...this.panels.values()].map((panel) => panel.node));
      this.hovered = null;
      if (!this.panels.has(this.chosen)) this.chosen = null;
    }
    this.columns = columns;
    this.grid.style.setProperty("--fb-columns", columns);
    this.grid.classList.toggle("fb-rows", panels.length > columns);
    return panels.map((data) => this.panels.get(data.id).show(data)).includes(true) || rearranged;
  }

  draw() {
    if (!this.scene) return;
    const layers = [this.scene.picture, this.veil].filter(Boolean);
    drawPicture(this.image.canvas, this.scene, layers, this.scene.boxes);
    for (const panel of this.panels.values()) panel.draw();
    this.toolbar.showSelection();
  }

  setSelection(selection) {
    this.selection = selection?.cells.includes(1) ? selection : null;
    this.veil = this.selection && veilOf(this.selection);
  }

  select(selection, adding = false) {
    this.setSelection(adding && this.selection ? union(selection, this.selection) : selection);
    this.draw();
    this.link.announce();
  }

  brush(adding) {
    const { width, height, grid } = this.scene;
    const { box, canvas, trace } = this.image;
    box.style.setProperty("--fb-brush", `${2 * BRUSH_SHARE * canvas.clientWidth}px`);
    const end = (path) => {
      trace([]);
      const pixels = path.map(([x, y]) => [x * width, y * height]);
      this.select({ grid, cells: cellsNearPath(grid, pixels, BRUSH_SHARE * width) }, adding);
    };
    return { move: trace, end };
  }

  zoomBy(factor, [x, y] = [0.5, 0.5]) {
    const from = this.zoom;
    const span = Math.max(from.span / factor, LEAST_SPAN);
    const lost = from.span - span;
    this.setZoom(span >= WHOLE_VIEW.span ? WHOLE_VIEW : { x: from.x + x * lost, y: from.y + y * lost, span });
  }

  // The zoom is kept as a link holds it, so that the link draws the same picture.
  setZoom(zoom) {
    this.zoom = zoomFromText(zoomToText(zoom));
    cancelAnimationFrame(this.frame);
    this.frame = requestAnimationFrame(() => this.panels.forEach((panel) => panel.drawProjection()));
    this.link.announce(300);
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
    this.link.announce();
  }

  mark() {
    for (const [id, panel] of this.panels) {
      panel.node.classList.toggle("fb-marked", id === this.marked);
      panel.heading.setAttribute("aria-pressed", id === this.chosen);
    }
    for (const chart of this.charts) chart.mark();
  }
}
