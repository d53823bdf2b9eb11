// A Plotly chart in the theme's colours, with a title and downloads.

class Chart {
  constructor(parent, send) {
    this.send = send;
    this.node = element("figure", "fb fb-chart", parent);
    const caption = element("figcaption", "", this.node);
    this.title = element("span", "", caption);
    button(caption, "SVG", "Download the chart", () => this.saveChart());
    button(caption, "CSV", "Download the chart's data", () => this.saveData());
    this.plot = element("div", "fb-plot", this.node);
    this.observer = onResize(this.plot, () => this.draw());
  }

  async show(figure) {
    this.figure = figure;
    this.title.textContent = this.title.title = figure.title;
    if (figure.height) this.node.style.height = `${figure.height}px`;
    await this.draw();
    if (this.listening) return;
    this.listening = true;
    this.plot.on("plotly_click", ({ points: [point] }) => this.clicked(point));
    this.plot.on("plotly_hover", ({ points: [point] }) => this.hovered(point));
    this.plot.on("plotly_unhover", () => this.hovered(null));
  }

  clicked(point) {
    if (point.customdata != null) this.send(point.customdata);
  }

  hovered(point) {
    this.plot.classList.toggle("fb-pointing", point?.customdata != null);
  }

  async draw() {
    if (!this.figure) return;
    const { color, fontFamily, borderTopColor: line, outlineColor: grid } = getComputedStyle(this.plot);
    const { clientWidth: width, clientHeight: height } = this.plot;
    const drawing = JSON.stringify([this.figure.data, this.figure.layout, color, width, height]);
    if (drawing === this.drawn) return;
    this.drawn = drawing;
    const [data, layout] = JSON.parse(drawing);
    Object.assign(layout, { width, height, font: { ...layout.font, color, family: fontFamily } });
    for (const axis of [layout.xaxis, layout.yaxis]) {
      Object.assign(axis, { gridcolor: grid, linecolor: line, zerolinecolor: line });
    }
    await window.Plotly.react(this.plot, data, layout, { displayModeBar: false, showSendToCloud: false });
  }

  // A file has no page behind it, so it gets the light theme's colours.
  async saveChart() {
    const { data, layout, title, file } = structuredClone(this.figure);
    Object.assign(layout, { paper_bgcolor: "white", title: { text: title } });
    layout.margin.t = 60;
    const size = { width: this.plot.clientWidth, height: this.plot.clientHeight + 60 };
    download(`${file}.svg`, await window.Plotly.toImage({ data, layout }, { format: "svg", imageDataOnly: true, ...size }));
  }

  saveData() {
    download(`${this.figure.file}.csv`, this.figure.csv);
  }

  close() {
    this.observer.disconnect();
    window.Plotly.purge(this.plot);
  }
}

// A chart whose traces each stand for a panel of the linked view.
class Curves extends Chart {
  constructor(parent, view) {
    super(parent);
    this.view = view;
  }

  clicked(point) {
    this.view.choose(point.data.meta);
  }

  hovered(point) {
    super.hovered(point);
    this.view.hover(point?.data.meta ?? null);
  }

  async draw() {
    await super.draw();
    this.mark();
  }

  // Styling the drawn paths takes no time, where a restyle would redraw the chart.
  mark() {
    const { marked } = this.view;
    for (const trace of this.plot.querySelectorAll(".scatterlayer .trace")) {
      const own = trace.__data__[0].trace.meta === marked;
      trace.classList.toggle("fb-marked", own);
      trace.classList.toggle("fb-faded", marked !== null && !own);
    }
  }
}
