// Downloading the linked view's panels, as they are shown.

function savePanels(view) {
  const [side, heading] = [700, 44];
  const panels = [...view.panels.values()];
  const sheet = element("canvas");
  sheet.width = side * view.columns;
  sheet.height = (side + heading) * Math.ceil(panels.length / view.columns);
  const context = sheet.getContext("2d");
  context.fillStyle = "white";
  context.fillRect(0, 0, sheet.width, sheet.height);
  Object.assign(context, { fillStyle: "black", font: "26px sans-serif", textAlign: "center" });
  const canvas = Object.assign(element("canvas"), { width: side, height: side });
  panels.forEach((panel, index) => {
    const left = side * (index % view.columns);
    const top = (side + heading) * Math.floor(index / view.columns) + heading;
    drawDensity(canvas.getContext("2d"), panel.points, panel.colours, view.zoom, panel.lit);
    context.drawImage(canvas, left, top);
    context.fillText(panel.id, left + side / 2, top - 6);
  });
  sheet.toBlob((picture) => download("projections.png", picture));
}

function savePoints(view) {
  const rows = ["panel,x,y,label,projection_x,projection_y,selected"];
  for (const { id, points, lit, data: { grid } } of view.panels.values()) {
    const labels = resample(view.scene.classes, view.scene.grid, grid);
    const pixel = (cell) => Math.floor(grid.offset) + cell * grid.stride;
    for (let i = 0; i < points.length / 2; i++) {
      const place = [pixel(i % grid.columns), pixel(Math.floor(i / grid.columns))];
      const projected = [0, 1].map((axis) => (points[2 * i + axis] / SPAN).toFixed(5));
      rows.push([`"${id}"`, ...place, labels[i], ...projected, lit?.[i] ?? 0].join());
    }
  }
  download("projections.csv", `${rows.join("\n")}\n`);
}
