// Joins the parts, and gives them keys.

const index = await embedded("index", "spaces");
index.stars.forEach((star, number) => (star.number = number));
const PLACE_KEY = `lcplug-place-${location.pathname}`;
let current;
let mode = "star";
// Actions wait their turn, so that none is lost and none decides a star that is not yet drawn.
let turn = Promise.resolve();
let waiting = 0;

const decisions = new Decisions(index, showDecisions);
const likeness = new Likeness(index.stars, index.spaces);
const view = new StarView(decisions, (label) => inTurn(() => decide(label)));
const gallery = new Gallery(index.stars, decisions, markWrong, open);
const map = new SampleMap(likeness, preview, open, (stars) => {
  list.choose({ area: stars.map((star) => star.key) });
  setMode("gallery");
});
const list = new StarList(index, decisions, likeness, open, () => {
  tell(HINTS[mode]);
  go(list.listed.includes(current) ? current : (list.listed.find(isUndecided) ?? list.listed[0]));
});
new RelabelBox(() => ({ known: knownClasses(), likeliest: likeliest() }), (label) => inTurn(() => decide(label)));

const isUndecided = (star) => decisions.stateOf(star) === "undecided";
const likeliest = () => (view.page.probabilities ?? []).map(([label]) => label);
const knownClasses = () => [...new Set([...index.classes, ...decisions.labels])].filter(Boolean);

function inTurn(action) {
  waiting++;
  delete document.body.dataset.ready;
  turn = turn.then(action).then(() => view.drawn).catch(reportError).finally(() => {
    if (!--waiting) document.body.dataset.ready = "";
  });
}

function go(star) {
  current = star;
  list.mark(star);
  if (mode === "star") view.show(star);
  if (mode === "gallery") gallery.show(list.listed);
  if (mode === "map") map.show(list.listed, star);
  inTurn(() => {});
}

function open(star) {
  current = star;
  setMode("star");
}

function setMode(name) {
  const isBack = name === "gallery" && mode === "star";
  document.body.dataset.mode = mode = name;
  for (const button of byId("modes").children) button.ariaPressed = button.name === name;
  tell(HINTS[name]);
  go(current);
  if (isBack && current) gallery.reveal(current);
}

function tellOfEnd() {
  tell(`End of the list. Undecided in it: ${counted(list.listed.filter(isUndecided).length)}.`);
}

function step(by) {
  const next = list.listed[list.listed.indexOf(current) + by];
  tell("");
  if (next) go(next);
  else if (by > 0) tellOfEnd();
}

function decide(label) {
  if (label === undefined || !current) return;
  decisions.decide([[current, { label }]]);
  step(1);
}

function nextUndecided() {
  const at = list.listed.indexOf(current) + 1;
  const next = [...list.listed.slice(at), ...list.listed.slice(0, at)].find(isUndecided);
  if (next) go(next);
  else tell("Every listed star is decided.");
}

function markWrong(star) {
  const label = byId("wrong").value;
  decisions.decide([[star, { label: decisions.labelOf(star) === label ? undefined : label }]]);
}

function acceptTheRest() {
  const { seen } = gallery;
  const rest = seen.filter((star) => star.label && isUndecided(star));
  decisions.decide(rest.map((star) => [star, { label: star.label }]));
  tell(`Accepted ${counted(rest.length)}.`);
  if (seen.length && !gallery.scrollPast(seen.at(-1))) tellOfEnd();
}

function undo() {
  const keys = new Set(decisions.undo());
  const stars = index.stars.filter((star) => keys.has(star.key));
  if (!stars.length) return tell(keys.size ? "Undone, for a star that is not shown." : "Nothing to undo.");
  if (!stars.every((star) => list.listed.includes(star))) list.refresh(stars);
  go(list.listed.find((star) => keys.has(star.key)));
  if (mode === "gallery") gallery.reveal(current);
  tell(`Undone for ${stars.length > 1 ? `${counted(stars.length)} stars` : current.id}.`);
}

function moreLikeThis() {
  if (!likeness.distancesFrom(current).size) return tell("A star with no class cannot be compared.");
  list.showLike(current);
  setMode("gallery");
}

function preview(star) {
  byId("preview").replaceChildren(card(star));
  drawCard(byId("preview").querySelector("canvas"), star, decisions);
}

function showDecisions() {
  list.showDecisions();
  gallery.showDecisions();
  view.showDecision();
  byId("progress").textContent = `${counted(decisions.labels.length)} decided`;
  byId("classes").replaceChildren(...knownClasses().map((value) => element("option", { value })));
  const offered = [...byId("wrong").options].map(({ value }) => value);
  const unoffered = knownClasses().filter((label) => !offered.includes(label));
  byId("wrong").append(...unoffered.map((label) => new Option(`a click gives ${label}`, label)));
}

function exportLabels() {
  const href = URL.createObjectURL(new Blob([labelsCsv(decisions, index.stars)], { type: "text/csv" }));
  const download = `${document.querySelector("h1").textContent}-labels.csv`;
  element("a", { href, download }).click();
}

async function loadLabels(file) {
  try {
    const { changes, absent } = labelChanges(await file.text(), index.stars);
    const replaced = changes.filter(([star, { label }]) =>
      label !== undefined && !isUndecided(star) && label !== decisions.labelOf(star)).length;
    decisions.decide(changes);
    list.refresh();
    tell([
      `Loaded: ${counted(changes.length)}.`,
      replaced ? `Earlier decisions replaced: ${counted(replaced)}; u undoes it.` : "",
      absent ? `Rows of stars that are not shown here: ${counted(absent)}.` : "",
    ].join(" ").trim());
  } catch (error) {
    tell(`${file.name} was not loaded: ${error.message}.`);
  }
}

const HINTS = {
  star: "",
  gallery: "Click the pictures that are wrong, then accept the rest. An id opens its star.",
  map: "Alike stars lie together. Click one to open it, or drag round some to list them.",
};
const moves = (move) => ({ j: () => move(1), k: () => move(-1), ArrowDown: () => move(1), ArrowUp: () => move(-1) });
const ANYWHERE = {
  s: () => setMode("star"),
  g: () => setMode("gallery"),
  o: () => setMode("map"),
  u: undo,
  e: exportLabels,
};
const ACTIONS = {
  star: {
    ...ANYWHERE,
    ...moves(step),
    ...Object.fromEntries([..."123456789"].map((key) => [key, () => decide(likeliest()[key - 1])])),
    Home: () => go(list.listed[0]),
    n: nextUndecided,
    a: () => decide(current?.label || undefined),
    x: () => decide(""),
    z: () => current && decisions.decide([[current, { label: undefined }]]),
    m: moreLikeThis,
    h: () => view.scalePeriod(0.5),
    d: () => view.scalePeriod(2),
    p: () => view.choosePeriod(),
    l: () => view.toggleLogarithm(),
  },
  gallery: { ...ANYWHERE, ...moves((by) => gallery.turn(by)), a: acceptTheRest },
  map: ANYWHERE,
};
// These cannot wait, or what is typed next would be taken for keys.
const BOXES = { "/": "search", c: "new-label" };

const act = (key) => inTurn(() => ACTIONS[mode][key]?.());

addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (target.matches("input, select")) {
    if (key !== "Escape" && (key !== "Enter" || target.form)) return;
    // Otherwise Escape would empty the search box, and leave the table filtered.
    event.preventDefault();
    target.blur();
  } else if ((key in BOXES || key in ACTIONS.star) && !event.ctrlKey && !event.metaKey && !event.altKey) {
    event.preventDefault();
    if (key in BOXES) byId(BOXES[key]).focus();
    else if (!event.repeat || (key in moves() && !waiting)) act(key);
  }
});
for (const button of document.querySelectorAll("[data-key]")) button.onclick = () => act(button.dataset.key);
// A list that kept the focus would take the vetting keys as choices.
for (const menu of document.querySelectorAll("select")) menu.addEventListener("change", () => menu.blur());
byId("load").onclick = () => byId("labels-file").click();
byId("labels-file").onchange = ({ target }) => {
  const [file] = target.files;
  target.value = "";
  if (file) inTurn(() => loadLabels(file));
};

// The tab keeps its filters and its star through a reload, or a visit to another page.
function remembering(action) {
  try {
    return action();
  } catch {
    return null; // Storage is off, of which the page has warned.
  }
}
addEventListener("pagehide", () => remembering(() =>
  sessionStorage.setItem(PLACE_KEY, JSON.stringify({ mode, key: current?.key, list: list.state }))));
const place = remembering(() => JSON.parse(sessionStorage.getItem(PLACE_KEY)));
if (place) list.restore(place.list);
current = index.stars.find((star) => star.key === place?.key);

byId("extent").textContent = index.stars.length === index.total
  ? `${counted(index.total)} curves`
  : `Showing ${counted(index.stars.length)} of ${counted(index.total)} curves: ${index.selection} `
    + "of each class, in equal numbers. The class counts are of all.";
showDecisions();
list.refresh();
setMode(place?.mode ?? "star");
if (decisions.overruled) {
  tell(`Stars for which this browser's decision is kept over that of the labels: ${counted(decisions.overruled)}.`);
}
