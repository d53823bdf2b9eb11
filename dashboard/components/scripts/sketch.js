// An image to draw markers on, under its saliency and boxes.
//
// The server keeps the markers. Strokes and undos wait in a queue, which is sent whole until the
// server has confirmed them, so none is lost to a rerun that another interrupts.

const BRUSHES = { Object: 1, Background: 0, Eraser: -1 };
const MOST_ZOOM = 32;

class Sketch {
  constructor(parent, send) {
    Object.assign(this, { send, queue: [], layers: {}, showing: Promise.resolve() });
    this.root = element("div", "fb fb-sketch", parent);
    this.buildToolbar(element("div", "fb-toolbar", this.root));
    const { box, canvas } = stage(this.root, "fb-easel", "The image, to draw markers on");
    Object.assign(this, { canvas, status: element("span", "fb-saved", box) });
    this.status.setAttribute("aria-live", "polite");
    onDrag(this.canvas, (down) => (this.tool === "Move" ? this.pan() : this.brush(down)));
    this.canvas.onwheel = (event) => {
      if (this.tool !== "Move" && !event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      this.zoomBy(Math.exp(-event.deltaY / 300), shareOf(this.canvas, event));
    };
    this.onkey = (event) => {
      if ((event.ctrlKey || event.metaKey) && event.key === "z" && !event.target.matches("input[type=text]")) this.undo();
    };
    addEventListener("keydown", this.onkey);
    this.observer = onResize(this.canvas, () => this.draw());
    this.use("Object");
  }

  buildToolbar(bar) {
    const group = () => element("div", "fb-group", bar);
    const tools = group();
    const hints = {
      Object: "Mark objects",
      Background: "Mark what is no object",
      Eraser: "Rub markers out",
      Move: "Drag to move, scroll to zoom",
    };
    this.tools = Object.entries(hints).map(([name, hint]) => button(tools, name, hint, () => this.use(name)));
    const label = element("label", "fb-size", bar, "Brush");
    this.size = Object.assign(element("input", "", label), { type: "range", min: 1, max: 40, value: 4 });
    const shown = element("output", "", label);
    (this.size.oninput = () => (shown.textContent = `${2 * this.size.value} px`))();
    this.undoButton = button(group(), "Undo", "Take the last stroke back (Ctrl+Z)", () => this.undo());
    const zooms = group();
    button(zooms, "+", "Zoom in (Ctrl and scroll)", () => this.zoomBy(1.6));
    button(zooms, "−", "Zoom out", () => this.zoomBy(1 / 1.6));
    button(zooms, "Fit", "Show the whole image", () => this.zoomBy(1 / MOST_ZOOM));
    this.withSaliency = true;
    const toggle = button(group(), "Saliency", "Show what the model finds", () => {
      toggle.setAttribute("aria-pressed", (this.withSaliency = !this.withSaliency));
      this.draw();
    });
    toggle.setAttribute("aria-pressed", true);
  }

  close() {
    clearTimeout(this.retry);
    removeEventListener("keydown", this.onkey);
    this.observer.disconnect();
  }

  use(tool) {
    this.tool = this.root.dataset.tool = tool;
    for (const each of this.tools) each.setAttribute("aria-pressed", each.textContent === tool);
  }

  show(data) {
    this.showing = this.showing.then(() => this.update(data)).catch(reportError);
  }

  async update(data) {
    const layers = {};
    for (const name of ["picture", "saliency", "markers"]) {
      if (!data[name]) continue;
      layers[name] = this.layers[name]?.src === data[name] ? this.layers[name] : Object.assign(new Image(), { src: data[name] });
      await layers[name].decode();
    }
    if (data.image !== this.data?.image) this.view = { x: 0, y: 0, span: 1 };
    Object.assign(this, { data, layers, queue: this.queue.filter(({ id }) => !data.done.includes(id)) });
    this.root.style.setProperty("--fb-aspect", data.width / data.height);
    this.root.dataset.image = data.image;
    this.root.dataset.boxes = JSON.stringify(data.boxes);
    this.draw();
  }

  act(action) {
    this.queue.push({ ...action, id: crypto.getRandomValues(new Uint32Array(2)).join("-") });
    this.flush();
    this.draw();
  }

  flush() {
    clearTimeout(this.retry);
    if (!this.queue.length) return;
    this.send([...this.queue]);
    this.retry = setTimeout(() => this.flush(), 15000);
  }

  undo() {
    if (!this.undoButton.disabled) this.act({});
  }

  brush() {
    const { image, width, height } = this.data;
    const extend = (path) => {
      const { x, y, span } = this.view;
      const points = path.map(([u, v]) => [(x + u * span) * width, (y + v * span) * height]);
      return { image, label: BRUSHES[this.tool], radius: Number(this.size.value), points };
    };
    const move = (path) => {
      this.current = extend(path);
      this.draw();
    };
    const end = (path) => {
      this.current = null;
      this.act({ stroke: extend(path) });
    };
    return { move, end };
  }

  pan() {
    const from = this.view;
    const moved = (path, axis) => (path.at(-1)[axis] - path[0][axis]) * from.span;
    return { move: (path) => this.look(from.x - moved(path, 0), from.y - moved(path, 1), from.span) };
  }

  zoomBy(factor, [u, v] = [0.5, 0.5]) {
    const { x, y, span: before } = this.view;
    const span = Math.min(Math.max(before / factor, 1 / MOST_ZOOM), 1);
    this.look(x + u * (before - span), y + v * (before - span), span);
  }

  // The view is a window on the image, in shares of its sides.
  look(x, y, span) {
    const inside = (start) => Math.min(Math.max(start, 0), 1 - span);
    this.view = { x: inside(x), y: inside(y), span };
    this.draw();
  }

  draw() {
    if (!this.data) return;
    const { width, height, image, boxes, colours, undoable } = this.data;
    const { x, y, span } = this.view;
    const context = fit(this.canvas);
    const scale = this.canvas.width / (span * width);
    context.setTransform(scale, 0, 0, scale, -x * width * scale, -y * height * scale);
    context.imageSmoothingEnabled = scale < 3;
    const { picture, saliency, markers } = this.layers;
    for (const layer of [picture, this.withSaliency && saliency, markers].filter(Boolean)) {
      context.drawImage(layer, 0, 0, width, height);
    }
    Object.assign(context, { strokeStyle: colours.box, lineWidth: 2.5 / scale, lineCap: "round", lineJoin: "round" });
    for (const [x0, y0, x1, y1] of this.withSaliency ? boxes : []) context.strokeRect(x0, y0, x1 - x0, y1 - y0);
    for (const stroke of [...this.queue.map((action) => action.stroke), this.current]) {
      if (stroke?.image !== image) continue;
      Object.assign(context, { strokeStyle: colours[stroke.label], lineWidth: 2 * stroke.radius });
      context.stroke(new Path2D(`M${stroke.points[0]}L${stroke.points.join("L")}`));
    }
    this.undoButton.disabled = undoable + this.queue.reduce((sum, { stroke }) => sum + (stroke ? 1 : -1), 0) <= 0;
    this.status.textContent = this.queue.length ? "Saving…" : this.data.status;
  }
}
