// The HTML report's linked view: unpacks the library and the views, and offers the choices.

const packed = Uint8Array.from(atob(document.getElementById("payload").textContent), (c) => c.charCodeAt(0));
const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"));
const { library, parts, views } = await new Response(stream).json();
await new Promise((resolve) => {
  addEventListener("flimboard", resolve, { once: true });
  document.head.append(Object.assign(document.createElement("script"), { type: "module", textContent: library }));
});

const linked = new window.flimboard.LinkedView(document.getElementById("linked"), () => {});
const menus = [...document.querySelectorAll("#choices select")];
const filled = (places) => Object.fromEntries(Object.entries(places).map(([key, at]) => [key, JSON.parse(parts[at])]));

function show() {
  const { shared, panels } = views.find(({ choice }) => menus.every((menu, i) => menu.value === choice[i]));
  linked.show({ ...filled(shared), panels: panels.map(filled), link: { selection: "", zoom: "", marked: "" } });
}

menus.forEach((menu, i) => {
  for (const name of new Set(views.map(({ choice }) => choice[i]))) menu.add(new Option(name, name));
  menu.onchange = show;
});
show();
