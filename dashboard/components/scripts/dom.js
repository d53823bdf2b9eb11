// Making elements and files. Text is always set as text, never as HTML.

function element(tag, className, parent, text) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  if (text !== undefined) node.textContent = text;
  parent?.append(node);
  return node;
}

function button(parent, text, title, onclick) {
  return Object.assign(element("button", "", parent, text), { title, onclick });
}

function download(name, content) {
  const href = URL.createObjectURL(new Blob([content]));
  Object.assign(element("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 10000);
}

// Calls back when an element's width changes; returns the observer.
function onResize(node, callback) {
  let width = node.clientWidth;
  const observer = new ResizeObserver(() => {
    if (node.clientWidth && width !== node.clientWidth) callback();
    width = node.clientWidth;
  });
  observer.observe(node);
  return observer;
}
