// A map of the sample, on which alike stars lie together. A click opens one, and a drag lists many.

const LEAST_DRAG_PIXELS = 6;

class SampleMap {
  #dots = new Map();

  constructor(likeness, onHover, onPick, onArea) {
    byId("plane").append(...likeness.spaces.map((space) => this.#region(space, onHover)));
    const plane = byId("plane");
    plane.onpointerdown = (from) => {
      const box = (to) => ({
        left: Math.min(from.x, to.x), top: Math.min(from.y, to.y),
        width: Math.abs(from.x - to.x), height: Math.abs(from.y - to.y),
      });
      plane.setPointerCapture(from.pointerId);
      plane.onpointermove = (to) => {
        byId("lasso").style = Object.entries(box(to)).map(([side, size]) => `${side}: ${size}px`).join(";");
      };
      plane.onpointerup = (to) => {
        plane.onpointermove = plane.onpointerup = null;
        byId("lasso").style = "";
        const { width, height } = box(to);
        if (width + height > LEAST_DRAG_PIXELS) onArea(this.#within(box(to)));
        else for (const [star, dot] of this.#dots) if (dot === from.target) onPick(star);
      };
    };
  }

  show(listed, current) {
    const chosen = new Set(listed);
    for (const [star, dot] of this.#dots) {
      dot.className = star === current ? "current" : chosen.has(star) ? "" : "unlisted";
    }
  }

  #region(space, onHover) {
    const at = ([x, y]) => `left: ${100 * x}%; top: ${100 * y}%`;
    const middle = (values) => values.toSorted((one, other) => one - other)[values.length >> 1];
    const region = element("div", { className: "region" });
    [...Map.groupBy(space.keys(), (star) => star.label)].sort().forEach(([label, stars], number) => {
      const colour = COLOURS[number % COLOURS.length];
      for (const star of stars) {
        const style = `${at(space.get(star).place)}; background: ${colour}`;
        this.#dots.set(star, element("i", { style, title: star.id, onpointerenter: () => onHover(star) }));
        region.append(this.#dots.get(star));
      }
      const centre = [0, 1].map((axis) => middle(stars.map((star) => space.get(star).place[axis])));
      region.append(element("b", { style: `${at(centre)}; color: ${colour}` }, label));
    });
    return region;
  }

  #within({ left, top, width, height }) {
    return [...this.#dots.keys()].filter((star) => {
      const { x, y, width: size } = this.#dots.get(star).getBoundingClientRect();
      const [across, down] = [x + size / 2 - left, y + size / 2 - top];
      return across >= 0 && across <= width && down >= 0 && down <= height;
    });
  }
}
