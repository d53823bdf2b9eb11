// A grid of pictures with captions. A click sends the picture's index.

class Gallery {
  constructor(parent, send) {
    this.send = send;
    this.node = element("div", "fb fb-gallery", parent);
  }

  show({ cards, columns, clickable }) {
    this.node.style.setProperty("--fb-columns", columns);
    this.node.replaceChildren();
    cards.forEach(({ picture, inset, title, lines, hint, colour, off }, index) => {
      const card = element(clickable ? "button" : "div", "fb-card", this.node);
      card.classList.toggle("fb-off", off);
      Object.assign(card, { title: hint, onclick: clickable ? () => this.send(index) : null });
      const image = Object.assign(element("img", "", card), { src: picture, alt: hint || title });
      if (colour) image.style.borderBottom = `3px solid ${colour}`;
      if (inset) Object.assign(element("img", "fb-inset", card), { src: inset, alt: "Weights" });
      if (title) element("strong", "", card, title);
      for (const line of lines) element("span", "", card, line);
    });
  }

  close() {}
}
