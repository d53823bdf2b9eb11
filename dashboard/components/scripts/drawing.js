// Drawing on canvases: points as density, and pictures with boxes and lit pixels.

// Projections arrive as 16-bit coordinates that span this range.
const SPAN = 65535;
const LEAST_SPAN = 300;
const WHOLE_VIEW = { x: -0.04 * SPAN, y: -0.04 * SPAN, span: 1.08 * SPAN };

// Gives a canvas one pixel for each pixel of the screen, and returns its context.
function fit(canvas) {
  const scale = Math.min(devicePixelRatio, 2);
  const width = Math.max(Math.round(canvas.clientWidth * scale), 1);
  const height = Math.max(Math.round(canvas.clientHeight * scale), 1);
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  return canvas.getContext("2d");
}

// Draws each point as a small translucent square. Where points pile up, their colours are
// averaged and their opacity adds up, so no class hides another by being drawn last.
// Points that are not `lit` fade to grey.
function drawDensity(context, points, colours, view, lit) {
  const side = context.canvas.width;
  const scale = side / view.span;
  const count = points.length / 2;
  const size = Math.round(Math.min(Math.max((scale * SPAN) / Math.sqrt(count), 1), side / 70));
  const sums = new Float32Array(4 * side * side);
  const faded = new Float32Array(side * side);
  for (let i = 0; i < count; i++) {
    const left = Math.round((points[2 * i] - view.x) * scale - size / 2);
    const top = Math.round((points[2 * i + 1] - view.y) * scale - size / 2);
    if (left < 0 || top < 0 || left + size > side || top + size > side) continue;
    for (let y = top; y < top + size; y++) {
      for (let at = y * side + left, end = at + size; at < end; at++) {
        if (lit && !lit[i]) {
          faded[at]++;
          continue;
        }
        sums[4 * at] += colours[3 * i];
        sums[4 * at + 1] += colours[3 * i + 1];
        sums[4 * at + 2] += colours[3 * i + 2];
        sums[4 * at + 3]++;
      }
    }
  }
  const image = context.createImageData(side, side);
  const out = image.data;
  for (let at = 0; at < faded.length; at++) {
    const piled = sums[4 * at + 3];
    if (piled) {
      for (let c = 0; c < 3; c++) out[4 * at + c] = sums[4 * at + c] / piled;
      out[4 * at + 3] = (255 * piled) / (piled + (lit ? 0.2 : 0.55));
    } else if (faded[at]) {
      out.fill(140, 4 * at, 4 * at + 3);
      out[4 * at + 3] = (75 * faded[at]) / (faded[at] + 1);
    }
  }
  context.putImageData(image, 0, 0);
}

// Returns a canvas with one pixel for each cell of a grid, painted by `paint(rgba, at, cell)`.
function cellCanvas(grid, paint) {
  const canvas = Object.assign(element("canvas"), { width: grid.columns, height: grid.rows });
  const image = new ImageData(grid.columns, grid.rows);
  for (let cell = 0; cell < grid.rows * grid.columns; cell++) paint(image.data, 4 * cell, cell);
  canvas.getContext("2d").putImageData(image, 0, 0);
  return { canvas, grid };
}

// A veil that darkens all but a selection.
function veilOf(selection) {
  return cellCanvas(selection.grid, (rgba, at, cell) => {
    rgba[at + 3] = selection.cells[cell] ? 0 : 195;
  });
}

// Draws cell canvases over one another in an image's frame, then boxes on top.
function drawPicture(canvas, frame, layers, boxes) {
  const context = fit(canvas);
  const scale = canvas.width / frame.width;
  context.setTransform(scale, 0, 0, canvas.height / frame.height, 0, 0);
  context.clearRect(0, 0, frame.width, frame.height);
  for (const { canvas: cells, grid } of layers) {
    const start = grid.offset + 0.5 - grid.stride / 2;
    const [width, height] = [grid.columns * grid.stride, grid.rows * grid.stride];
    context.imageSmoothingEnabled = grid.stride * scale < 2;
    // The last cells also stand for the few pixels past them.
    context.drawImage(cells, start, start, Math.max(width, frame.width - start), Math.max(height, frame.height - start));
  }
  context.lineWidth = (1.5 * canvas.width) / canvas.clientWidth / scale;
  for (const { box: [x0, y0, x1, y1], colour, dashed } of boxes) {
    context.strokeStyle = colour;
    context.setLineDash(dashed ? [3 * context.lineWidth, 2 * context.lineWidth] : []);
    context.strokeRect(x0, y0, x1 - x0, y1 - y0);
  }
}
