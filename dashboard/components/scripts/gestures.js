// Dragging on a canvas. Positions are shares of its width and height.

function shareOf(canvas, event) {
  const frame = canvas.getBoundingClientRect();
  return [(event.clientX - frame.left) / frame.width, (event.clientY - frame.top) / frame.height];
}

let dragging = Promise.resolve();

function dragEnded() {
  return dragging;
}

// Calls `start(event)` when a drag begins; it returns {move, end}, each given the path so far.
function onDrag(canvas, start) {
  canvas.onpointerdown = (down) => {
    if (down.button !== 0) return;
    const { move, end } = start(down);
    const path = [shareOf(canvas, down)];
    dragging = new Promise((resolve) => {
      for (const type of ["pointerup", "pointercancel"]) {
        addEventListener(type, () => setTimeout(resolve), { once: true });
      }
    });
    canvas.setPointerCapture(down.pointerId);
    canvas.onpointermove = (event) => {
      path.push(shareOf(canvas, event));
      move(path);
    };
    canvas.onlostpointercapture = () => {
      canvas.onpointermove = null;
      end?.(path);
    };
  };
}

// A stack of a canvas and an outline that follows the pointer over it.
function stage(parent, className, label) {
  const box = element("div", `fb-stage ${className}`, parent);
  const canvas = element("canvas", "", box);
  canvas.setAttribute("role", "img");
  canvas.setAttribute("aria-label", label);
  const namespace = "http://www.w3.org/2000/svg";
  const svg = box.appendChild(document.createElementNS(namespace, "svg"));
  const line = svg.appendChild(document.createElementNS(namespace, "polyline"));
  const trace = (path) => {
    const corners = path.map(([x, y]) => `${x * canvas.clientWidth},${y * canvas.clientHeight}`);
    line.setAttribute("points", corners.join(" "));
  };
  return { box, canvas, trace };
}

function isClick(path) {
  return path.every(([x, y]) => Math.hypot(x - path[0][0], y - path[0][1]) < 0.012);
}
