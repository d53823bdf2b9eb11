// The image that all panels show: its picture and its classes.

class Scene {
  static async load(data) {
    const picture = new Image();
    picture.src = data.picture;
    await picture.decode();
    return new Scene(data, picture);
  }

  constructor(data, picture) {
    Object.assign(this, data);
    this.picture = { canvas: picture, grid: data.grid };
    this.classes = decode(data.classes, Int8Array);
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
