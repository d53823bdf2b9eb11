// The one Streamlit component. It hosts a part of the library, which may load after it does.

const loaded = new Promise((resolve) => {
  if (window.flimboard) resolve();
  else addEventListener("flimboard", resolve, { once: true });
});

export default function ({ data: { kind, data }, parentElement: host, setTriggerValue }) {
  // The value is wrapped, so that 0 is an answer too.
  host.send = (value) => setTriggerValue("sent", { value });
  loaded.then(() => {
    host.guest ??= new window.flimboard[kind](host, (value) => host.send(value));
    host.guest.show(data);
  });
  return () => host.guest?.close();
}
