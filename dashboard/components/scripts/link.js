// The part of the page's address that the linked view looks after: selection, zoom and mark.

async function piped(bytes, stream) {
  return new Uint8Array(await new Response(new Blob([bytes]).stream().pipeThrough(stream)).arrayBuffer());
}

// The form that analysis/drilldown/selection.py reads: the grid, then the deflated bits.
async function selectionToText(selection) {
  if (!selection) return "";
  const { grid, cells } = selection;
  const bits = new Uint8Array(Math.ceil(cells.length / 8));
  for (let i = 0; i < cells.length; i++) bits[i >> 3] |= cells[i] << (7 - (i & 7));
  const packed = await piped(bits, new CompressionStream("deflate"));
  const base64 = btoa(Array.from(packed, (byte) => String.fromCharCode(byte)).join(""));
  const safe = base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
  return [grid.rows, grid.columns, grid.stride, 2 * grid.offset, safe].join("~");
}

async function selectionFromText(text) {
  if (!text) return null;
  const parts = text.split("~");
  const [rows, columns, stride, twiceOffset] = parts.map(Number);
  const packed = decode(parts[4].replaceAll("-", "+").replaceAll("_", "/"));
  const bits = await piped(packed, new DecompressionStream("deflate")).catch(() => []);
  const cells = new Uint8Array(rows * columns).map((_, i) => (bits[i >> 3] >> (7 - (i & 7))) & 1);
  return { grid: { rows, columns, stride, offset: twiceOffset / 2 }, cells };
}

function zoomToText(zoom) {
  return zoom === WHOLE_VIEW ? "" : [zoom.x, zoom.y, zoom.span].map(Math.round).join("_");
}

function zoomFromText(text) {
  const [x, y, span] = text.split("_").map(Number);
  return span >= LEAST_SPAN && Number.isFinite(x + y + span) ? { x, y, span } : WHOLE_VIEW;
}

// Tells the server of the view's changes, and tells their echoes from changes made elsewhere,
// such as by the Back button.
class Link {
  constructor(view, send) {
    Object.assign(this, { view, send, known: {}, echoes: [] });
  }

  // The drawing comes first, so the server hears a moment later.
  announce(delay = 60) {
    clearTimeout(this.timer);
    this.timer = setTimeout(async () => {
      const { selection, zoom, chosen } = this.view;
      const link = { selection: await selectionToText(selection), zoom: zoomToText(zoom), marked: chosen ?? "" };
      this.echoes.push(link);
      this.send(link);
    }, delay);
  }

  // Returns the parts of the server's link that are news to the view; to a fresh one, all are.
  news(link, fresh) {
    if (fresh) Object.assign(this, { known: {}, echoes: [] });
    const keys = Object.keys(link);
    const echo = this.echoes.findIndex((sent) => keys.every((key) => sent[key] === link[key]));
    const changed = echo < 0 ? keys.filter((key) => link[key] !== this.known[key]) : [];
    this.echoes.splice(0, changed.length ? Infinity : echo + 1);
    this.known = link;
    return changed;
  }
}
