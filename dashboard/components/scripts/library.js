// Offers the parts to the page. Each has a constructor(parent, send), show(data) and close().

window.flimboard = { Chart, Gallery, LinkedView, Sketch };
dispatchEvent(new Event("flimboard"));

export default () => {};
