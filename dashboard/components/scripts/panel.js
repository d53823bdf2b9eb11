// One encoder and layer: its title, projection, scores and saliency.

class Panel {
  constructor(view, id) {
    this.view = view;
    this.id = id;
    this.node = element("section", "fb-panel");
    this.node.dataset.panel = id;
    this.node.onpointerenter = () => view.hover(id);
    this.node.onpointerleave = () => view.hover(null);
    this.heading = element("button", "fb-heading", this.node);
    this.heading.onclick = () => view.choose(id);
    this.projection = stage(this.node, "fb-projection", "Projection of the layer's pixels");
    this.status = element("span", "fb-status", this.projection.box);
    this.facts = element("dl", "fb-facts", this.node);
    this.saliency = stage(this.node, "fb-saliency", "Saliency and boxes");
    this.listen(this.projection.canvas);
  }

  listen(canvas) {
    const { view } = this;
    const inProjection = ([x, y]) => [view.zoom.x + x * view.zoom.span, view.zoom.y + y * view.zoom.span];
    onDrag(canvas, (down) => {
      const from = view.zoom;
      const pan = (path) => {
        const [[x0, y0], [x1, y1]] = [path[0], path.at(-1)];
        view.setZoom({ ...from, x: from.x - (x1 - x0) * from.span, y: from.y - (y1 - y0) * from.span });
      };
      const lasso = (path) => {
        this.projection.trace([]);
        if (isClick(path) || !this.points.length) return view.choose(this.id);
        const cells = pointsInPolygon(this.points, path.map(inProjection));
        view.select({ grid: this.data.grid, cells }, down.shiftKey);
      };
      return view.toolbar.tool === "Move" ? { move: pan } : { move: this.projection.trace, end: lasso };
    });
    canvas.onwheel = (event) => {
      if (view.toolbar.tool !== "Move" && !event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      view.zoomBy(Math.exp(-event.deltaY / 300), shareOf(canvas, event));
    };
  }

  // Returns whether the panel needs drawing again.
  show(data) {
    const before = this.data ?? {};
    this.data = data;
    this.node.style.setProperty("--fb-colour", data.colour);
    this.heading.replaceChildren();
    element("strong", "", this.heading, data.title);
    element("span", "", this.heading, data.subtitle).title = "The ratio achieved at this layer";
    this.status.textContent = data.status;
    this.facts.replaceChildren();
    for (const { label, value, help } of data.facts) {
      const fact = Object.assign(element("div", "", this.facts), { title: help });
      element("dt", "", fact, label);
      element("dd", "", fact, value);
    }
    const drawn = ["points", "colours", "saliency"];
    if (drawn.every((key) => data[key] === before[key])) return false;
    this.points = decode(data.points, Uint16Array);
    this.colours = decode(data.colours);
    const levels = decode(data.saliency);
    this.map = cellCanvas(data.grid, (rgba, at, cell) => {
      rgba[at] = rgba[at + 1] = rgba[at + 2] = levels[cell];
      rgba[at + 3] = 255;
    });
    return true;
  }

  drawProjection() {
    drawDensity(fit(this.projection.canvas), this.points, this.colours, this.view.zoom, this.lit);
  }

  draw() {
    const { selection, veil, scene } = this.view;
    this.lit = selection && resample(selection.cells, selection.grid, this.data.grid);
    this.drawProjection();
    drawPicture(this.saliency.canvas, scene, [this.map, veil].filter(Boolean), this.data.boxes);
  }
}
