// The image that all panels show: its picture, its classes, and the colours of its pixels.

class Scene {
  static async load(data) {
    const picture = new Image();
    picture.src = data.picture;
    await picture.decode();
    return new Scene(data, picture);
  }

  constructor(data, picture) {
    Object.assign(this, data);
    const canvas = element("canvas");
    Object.assign(canvas, { width: data.grid.columns, height: data.grid.rows });
    canvas.getContext("2d").drawImage(picture, 0, 0);
    this.picture = { canvas, grid: data.grid };
    this.classes = decode(data.classes, Int8Array);
  }

  // The colour of each of a panel's points, as RGB triples.
  colours(panel) {
    const classes = resample(this.classes, this.grid, panel.grid);
    const palette = this.classColours.map(rgb);
    const colours = new Uint8Array(3 * classes.length);
    classes.forEach((label, cell) => colours.set(palette[label + 1], 3 * cell));
    return colours;
  }

  // Says how many of the image's pixels a selection covers, and how many are the object's.
  describe(selection) {
    const lit = resample(selection.cells, selection.grid, this.grid);
    let [pixels, objects] = [0, 0];
    for (let i = 0; i < lit.length; i++) {
      pixels += lit[i];
      objects += lit[i] && this.classes[i] === 1;
    }
    const count = (pixels * this.grid.stride ** 2).toLocaleString("en");
    return `${count} pixels selected, ${Math.round((100 * objects) / (pixels || 1))}% object`;
  }
}
