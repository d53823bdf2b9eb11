// Pixels and cells: decoding arrays, and moving a selection between grids.
//
// A grid is {rows, columns, stride, offset}: cell i is centred on pixel offset + i * stride.
// A selection is {grid, cells}, with a 1 in `cells` for each chosen cell.

function decode(text, Type = Uint8Array) {
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = characters.charCodeAt(i);
  return new Type(bytes.buffer);
}

// For each cell of one grid, the cell of another that its centre lies in.
function cellMap(from, to) {
  const axis = (count, length) =>
    Int32Array.from({ length: count }, (_, i) => {
      const pixel = Math.floor(from.offset) + i * from.stride;
      return Math.min(Math.max(Math.ceil((pixel - to.offset) / to.stride - 0.5), 0), length - 1);
    });
  const rows = axis(from.rows, to.rows);
  const columns = axis(from.columns, to.columns);
  const map = new Int32Array(from.rows * from.columns);
  for (let row = 0, i = 0; row < from.rows; row++) {
    for (let column = 0; column < from.columns; column++) {
      map[i++] = rows[row] * to.columns + columns[column];
    }
  }
  return map;
}

// The values that a map on one grid has at the cells of another.
function resample(values, source, target) {
  const map = cellMap(target, source);
  const result = new values.constructor(map.length);
  for (let i = 0; i < map.length; i++) result[i] = values[map[i]];
  return result;
}

// The cells of both selections, on the finer of their grids.
function union(first, second) {
  const { grid } = first.grid.stride <= second.grid.stride ? first : second;
  const [ones, others] = [first, second].map((each) => resample(each.cells, each.grid, grid));
  return { grid, cells: ones.map((lit, cell) => lit | others[cell]) };
}

// Which of the points [x0, y0, x1, y1, …] lie inside a polygon of [x, y] corners.
function pointsInPolygon(points, polygon) {
  const xs = polygon.map(([x]) => x);
  const ys = polygon.map(([, y]) => y);
  const [left, right] = [Math.min(...xs), Math.max(...xs)];
  const [top, bottom] = [Math.min(...ys), Math.max(...ys)];
  const inside = new Uint8Array(points.length / 2);
  for (let i = 0; i < inside.length; i++) {
    const x = points[2 * i];
    const y = points[2 * i + 1];
    if (x < left || x > right || y < top || y > bottom) continue;
    for (let a = 0, b = xs.length - 1; a < xs.length; b = a++) {
      if (ys[a] > y !== ys[b] > y && x < xs[a] + ((y - ys[a]) * (xs[b] - xs[a])) / (ys[b] - ys[a])) {
        inside[i] ^= 1;
      }
    }
  }
  return inside;
}

// Which cells of a grid lie within `radius` pixels of a path of [x, y] image points.
function cellsNearPath(grid, path, radius) {
  const cells = new Uint8Array(grid.rows * grid.columns);
  const cell = (pixel) => (pixel - 0.5 - grid.offset) / grid.stride;
  const reach = Math.max(radius / grid.stride, 0.75);
  path.forEach(([x1, y1], index) => {
    const [x0, y0] = path[Math.max(index - 1, 0)];
    const steps = Math.ceil((4 * Math.hypot(x1 - x0, y1 - y0)) / radius) || 1;
    for (let step = 1; step <= steps; step++) {
      const x = cell(x0 + ((x1 - x0) * step) / steps);
      const y = cell(y0 + ((y1 - y0) * step) / steps);
      const lastRow = Math.min(Math.floor(y + reach), grid.rows - 1);
      for (let row = Math.max(Math.ceil(y - reach), 0); row <= lastRow; row++) {
        const half = Math.sqrt(reach ** 2 - (row - y) ** 2);
        const first = Math.max(Math.ceil(x - half), 0);
        const last = Math.min(Math.floor(x + half), grid.columns - 1);
        if (first <= last) cells.fill(1, row * grid.columns + first, row * grid.columns + last + 1);
      }
    }
  });
  return cells;
}
