// Joins the parts, and gives them keys.

const index = JSON.parse(byId("index").textContent);
index.stars.forEach((star, number) => (star.number = number));
let current;

const decisions = new Decisions(document.body.dataset.identity, showDecisions);
const view = new StarView(decisions, decide);
const list = new StarList(index, decisions, go, () => {
  const undecided = list.listed.find((star) => decisions.stateOf(star) === "undecided");
  go(undecided ?? list.listed[0]);
});

function go(star) {
  current = star;
  list.mark(star);
  view.show(star);
}

function step(by) {
  const next = list.listed[list.listed.indexOf(current) + by];
  if (next) go(next);
}

function decide(label) {
  // A key pressed before the next star is drawn would decide one that nobody has seen.
  if (label === undefined || document.body.dataset.shown !== String(current?.number)) return;
  decisions.decide(current, label);
  step(1);
}

const knownClasses = () => [...new Set([...index.classes, ...decisions.labels])].filter(Boolean);

function showDecisions() {
  list.showDecisions();
  view.showDecision();
  byId("progress").textContent = `${counted(decisions.labels.length)} decided`;
  byId("classes").replaceChildren(...knownClasses().map((value) => element("option", { value })));
}

function exportLabels() {
  const href = URL.createObjectURL(new Blob([decisions.csv(index.stars)], { type: "text/csv" }));
  const download = `${document.querySelector("h1").textContent}-labels.csv`;
  element("a", { href, download }).click();
}

const MOVES = {
  j: () => step(1),
  k: () => step(-1),
  ArrowDown: () => step(1),
  ArrowUp: () => step(-1),
};
const ACTIONS = {
  ...MOVES,
  a: () => decide(current?.label || undefined),
  x: () => decide(""),
  c: () => byId("new-label").focus(),
  u: () => go(decisions.undo(current)),
  h: () => view.scalePeriod(0.5),
  d: () => view.scalePeriod(2),
  p: () => view.foldAt(view.page.curve?.period),
  l: () => view.toggleLogarithm(),
  e: exportLabels,
  "/": () => byId("search").focus(),
};
[..."123456789"].forEach((key, place) => {
  ACTIONS[key] = () => decide(view.page.probabilities?.[place]?.[0]);
});

addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (target.matches("input, select")) {
    if (key !== "Escape" && (key !== "Enter" || target.form)) return;
    // Otherwise Escape would empty the search box, and leave the table filtered.
    event.preventDefault();
    target.blur();
  } else if (key in ACTIONS && !event.ctrlKey && !event.metaKey && !event.altKey) {
    event.preventDefault();
    if (!event.repeat || key in MOVES) ACTIONS[key]();
  }
});
for (const button of document.querySelectorAll("[data-key]")) {
  button.onclick = ACTIONS[button.dataset.key];
}
byId("export").onclick = exportLabels;
// A list that kept the focus would take the vetting keys as choices.
byId("state").onchange = (event) => event.target.blur();
byId("relabel").onsubmit = (event) => {
  event.preventDefault();
  const typed = byId("new-label").value.trim();
  // Training refuses one class that is spelt in two ways.
  const known = knownClasses().find((label) => label.toLowerCase() === typed.toLowerCase());
  if (typed) decide(known ?? typed);
  event.target.reset();
  byId("new-label").blur();
};

byId("extent").textContent = index.stars.length === index.total
  ? `${counted(index.total)} curves`
  : `Showing ${counted(index.stars.length)} of ${counted(index.total)} curves: ${index.selection} `
    + "of each class, in equal numbers. The class counts are of all.";
showDecisions();
list.refresh();
