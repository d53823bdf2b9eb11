// Plotly charts whose traces each stand for a panel.

class Curves {
  constructor(parent, view) {
    this.view = view;
    this.node = element("div", "fb-chart", parent);
  }

  async show(figure) {
    const Plotly = await plotlyReady();
    this.figure = figure;
    await this.draw(Plotly);
    if (this.listening) return;
    this.listening = true;
    const panelOf = (event) => event.points[0].data.meta;
    this.node.on("plotly_hover", (event) => this.view.hover(panelOf(event)));
    this.node.on("plotly_unhover", () => this.view.hover(null));
    this.node.on("plotly_click", (event) => this.view.choose(panelOf(event)));
  }

  draw(Plotly) {
    const style = getComputedStyle(this.node);
    const axis = { gridcolor: style.borderTopColor, linecolor: style.borderTopColor };
    const { data, layout } = structuredClone(this.figure);
    layout.font = { ...layout.font, color: style.color, family: style.fontFamily };
    Object.assign(layout.xaxis, axis);
    Object.assign(layout.yaxis, axis);
    Object.assign(layout, { width: this.node.clientWidth, height: this.node.clientHeight });
    const config = { displayModeBar: false, showSendToCloud: false };
    return Plotly.react(this.node, data, layout, config).then(() => this.mark());
  }

  resize() {
    if (this.figure) this.draw(window.Plotly);
  }

  // Styling the drawn paths takes no time, where a restyle would redraw the chart.
  mark() {
    const marked = this.view.marked;
    for (const trace of this.node.querySelectorAll(".scatterlayer .trace")) {
      const own = trace.__data__[0].trace.meta === marked;
      trace.classList.toggle("fb-marked", own);
      trace.classList.toggle("fb-faded", marked !== null && !own);
    }
  }
}

// Plotly comes as a component of its own, which may start after this one.
function plotlyReady() {
  return new Promise((resolve) => {
    if (window.Plotly) resolve(window.Plotly);
    else addEventListener("flimboard-plotly", () => resolve(window.Plotly), { once: true });
  });
}
