// Small builders. Strings become text nodes, so no id or label is ever read as markup.

const byId = (id) => document.getElementById(id);

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const digits = (value, count) => (value === null ? "" : String(+value.toPrecision(count)));
const decimals = (value) => (value === null ? "" : value.toFixed(2));
const counted = (count) => count.toLocaleString("en");

// A stretch of a track, from and to shares of its length.
function stretch(className, from, to) {
  return element("i", { className, style: `left: ${100 * from}%; width: ${100 * (to - from)}%` });
}

function bar(share) {
  return element("span", { className: "track" }, stretch("fill", 0, Math.min(share, 1)));
}


function extent(values) {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values) {
    if (value < low) low = value;
    if (value > high) high = value;
  }
  return [low, high];
}

function padded([low, high], share) {
  const margin = share * (high - low) || 1;
  return [low - margin, high + margin];
}

// The line under the buttons, which says what an action did or why it could not.
function tell(words) {
  byId("message").textContent = byId("message").title = words;
}

// One spelling for `KIC 1026032` and `kic_001026032`, or for `RR Lyrae` and `rr_lyrae`.
const plain = (text) => text.toLowerCase().replace(/([a-z][\s_]*)0+(?=\d)/g, "$1").replace(/[\s_]+/g, "");
