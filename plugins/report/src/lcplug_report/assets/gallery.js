// Small pictures of the listed stars. Only those near the screen are drawn, or hold any memory.

// A card counts as seen if this much of it is on the screen.
const SEEN_SHARE = 0.9;
// So many points at each extreme are pressed to the edge of a fold, which they would flatten.
const STRAY_SHARE = 0.003;

class Gallery {
  #cards;
  #starOf = new Map();
  #near = new Set();
  #listed = [];

  constructor(stars, decisions, onMark, onOpen) {
    this.decisions = decisions;
    const watcher = new IntersectionObserver((entries) => {
      for (const { target, isIntersecting } of entries) {
        this.#near[isIntersecting ? "add" : "delete"](target);
        if (isIntersecting) this.#draw(target);
        else blank(target.querySelector("canvas"));
      }
    }, { root: byId("cards"), rootMargin: "100% 0px" });
    this.#cards = stars.map((star) => {
      const made = card(star, () => onMark(star), () => onOpen(star));
      this.#starOf.set(made, star);
      watcher.observe(made);
      return made;
    });
    byId("pictures").onchange = () => {
      for (const near of this.#near) this.#draw(near);
    };
  }

  show(listed) {
    if (listed === this.#listed) return;
    this.#listed = listed;
    const cards = document.createDocumentFragment();
    for (const star of listed) cards.append(this.#cards[star.number]);
    byId("cards").replaceChildren(cards, element("p", { className: "end" }, "End of the list"));
    byId("cards").scrollTop = 0;
  }

  reveal(star) {
    this.#cards[star.number].scrollIntoView({ block: "nearest" });
  }

  showDecisions() {
    for (const [own, star] of this.#starOf) {
      const [words, { lastChild }] = [this.decisions.wordsFor(star), own];
      if (lastChild.textContent === words) continue;
      lastChild.textContent = words;
      own.className = `card ${this.decisions.stateOf(star)}`;
    }
  }

  // The stars whose pictures are drawn, and on the screen.
  get seen() {
    const { top, bottom } = byId("cards").getBoundingClientRect();
    return this.#listed.filter((star) => {
      const own = this.#cards[star.number];
      if (!this.#near.has(own) || !("drawn" in own.querySelector("canvas").dataset)) return false;
      const box = own.getBoundingClientRect();
      return Math.min(box.bottom, bottom) - Math.max(box.top, top) > SEEN_SHARE * box.height;
    });
  }

  // Brings the star after this one to the top, and says whether there is one.
  scrollPast(star) {
    const next = this.#listed[this.#listed.indexOf(star) + 1];
    if (next) this.#cards[next.number].scrollIntoView({ block: "start" });
    return Boolean(next);
  }

  turn(by) {
    byId("cards").scrollBy(0, by * (byId("cards").clientHeight - byId("cards").firstChild.offsetHeight));
  }

  async #draw(own) {
    const canvas = own.querySelector("canvas");
    await drawCard(canvas, this.#starOf.get(own), this.decisions);
    if (!this.#near.has(own)) blank(canvas);
  }
}

function card(star, onMark, onOpen) {
  const verdict = `${star.group} ${decimals(star.probability)}`;
  return element(
    "figure",
    { className: "card" },
    element("button", { title: `Open ${star.id}`, onclick: onOpen }, star.id),
    element("canvas", { width: 0, height: 0, title: star.note, onclick: onMark }),
    element("figcaption", { title: verdict }, verdict, element("span", { className: "faint" })),
    element("b"),
  );
}

function blank(canvas) {
  canvas.width = canvas.height = 0;
  delete canvas.dataset.drawn;
}

// Unless the user asks for one kind, a star with a period has its curve above and its fold below.
async function drawCard(canvas, star, decisions) {
  const pixels = [canvas.clientWidth, canvas.clientHeight].map((size) => Math.round(size * devicePixelRatio));
  if (!pixels[0]) return; // It has left the page since it was asked for.
  const { curve } = await embedded(`star-${star.number}`, "curve");
  const [kind, own] = [byId("pictures").value, decisions.periodOf(star) ?? star.period_days];
  const period = { both: own, folds: own ?? curve?.period }[kind];
  const picture = new ImageData(...pixels);
  const scatter = (...where) => stamp(picture, curve, ...where);
  if (curve) {
    const share = !period ? 1 : kind === "both" ? 0.35 : 0;
    if (share) scatter({ points: [...curve.time.keys()], x: curve.time, y: curve.value }, 0, share);
    if (period) {
      const fold = folded(curve, period);
      const strays = Math.floor(STRAY_SHARE * fold.y.length);
      const framed = Float64Array.from(fold.y).sort().subarray(strays, fold.y.length - strays);
      scatter(fold, share && share + 0.03, 1, framed);
    }
  }
  const { width, height } = picture;
  Object.assign(canvas, { width, height }).getContext("2d", { willReadFrequently: true }).putImageData(picture, 0, 0);
  canvas.nextSibling.lastChild.textContent = curve && period ? ` ${digits(period, 4)} d` : "";
  canvas.dataset.drawn = "";
}

// Sets the pixels itself, since a call to the canvas for each point would make scrolling lag.
// `top` and `bottom` are shares of the picture's height, between which the values `framed` lie.
function stamp({ data, width, height }, curve, { points, x, y }, top, bottom, framed = y) {
  const [[left, right], [low, high]] = [padded(extent(x), 0.01), upright(curve, framed)];
  const [size, opacity] = [Math.round(devicePixelRatio * (curve.time.length > 500 ? 1 : 2)) || 1, 170];
  const inks = COLOURS.map((colour) => Uint8Array.fromHex(colour.slice(1)));
  for (let at = 0; at < points.length; at++) {
    const down = top + (bottom - top) * Math.max(0, Math.min((high - y[at]) / (high - low), 1));
    const corner = Math.round((height - size) * down) * width + Math.round(((width - size) * (x[at] - left)) / (right - left));
    const ink = inks[bandOf(curve, points[at]) % inks.length];
    for (let dot = 0; dot < size * size; dot++) {
      const byte = 4 * (corner + Math.floor(dot / size) * width + (dot % size));
      for (let colour = 0; colour < 3; colour++) data[byte + colour] = ink[colour];
      data[byte + 3] += opacity;
    }
  }
}
