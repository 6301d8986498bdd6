// The table of labels that a page exports, and loads again.

// An id never comes first: a line that starts with # would be read as a comment.
const LABEL_COLUMNS = ["decision", "id", "file", "label", "model_label", "period_days"];
const oneLine = (id) => id.replace(/[\s\x1c-\x1e\x85]+/g, " ").trim();

// A row for each file, so that one sector's label is not given to another.
function labelsCsv(decisions, stars) {
  const shown = new Map(stars.map((star) => [star.key, named(star)]));
  const rows = decisions.records.flatMap(([key, record]) => {
    const { id, files, was, label, period } = { ...record, ...shown.get(key) };
    return files.map((file) => [stateOf(label, was), oneLine(id), file, label ?? "", was, String(period ?? "")]);
  });
  return [LABEL_COLUMNS, ...rows].map((row) => row.map(csvCell).join(",") + "\n").join("");
}

// A spreadsheet would run a cell that starts like a formula. lcplug drops the apostrophe again.
function csvCell(text) {
  const inert = /^[=+\-@\t\r]/.test(text) ? `'${text}` : text;
  return /[",;\t\r\n]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

// Rows by their columns' names. A spreadsheet may have saved them with semicolons or tabs.
function csvRows(text) {
  const separator = text.match(/[,;\t]/)?.[0] ?? ",";
  const cell = new RegExp(`(?:"((?:[^"]|"")*)"|([^${separator}\\r\\n]*))(${separator}|\\r\\n?|\\n|$)`, "g");
  const lines = [[]];
  for (const [, quoted, bare, end] of text.matchAll(cell)) {
    lines.at(-1).push((quoted?.replaceAll('""', '"') ?? bare).trim().replace(/^'(?=[=+\-@])/, ""));
    if (end !== separator) lines.push([]);
  }
  const [names = [], ...rows] = lines.filter((cells) => cells.some(Boolean));
  return rows.map((cells) => Object.fromEntries(names.map((name, at) => [name.toLowerCase(), cells[at] ?? ""])));
}

// How many folders and names two paths share at their ends.
function sharedEnd(path, other) {
  const [ours, theirs] = [path, other].map((text) => text.split(/[\\/]/).reverse());
  const first = ours.findIndex((part, at) => part !== theirs[at]);
  return first < 0 ? ours.length : first;
}

// The stars of that id whose files agree best with the row's.
function starsOfRow({ file }, namesakes) {
  if (!file) return namesakes;
  // Exports of release 0.1 have a row for each piece of a name that holds "; ".
  const paths = (star) => star.files.flatMap((path) => [path, ...path.split("; ")]);
  const scores = namesakes.map((star) => Math.max(...paths(star).map((path) => sharedEnd(file, path))));
  return namesakes.filter((_, at) => scores[at] === Math.max(1, ...scores));
}

// The changes that a table asks for, and how many of its rows name no star of the page.
function labelChanges(text, stars) {
  const rows = csvRows(text);
  if (!rows.length || !("id" in rows[0] && "label" in rows[0])) {
    throw new Error("it needs rows with the columns id and label");
  }
  const ofId = Map.groupBy(stars, (star) => plain(oneLine(star.id)));
  const changes = new Map();
  let absent = 0;
  for (const row of rows) {
    const change = {};
    if (row.label || row.decision?.toLowerCase() === "rejected") change.label = row.label;
    if (row.period_days) change.period = Number(row.period_days.replace(",", "."));
    if (row.period_days && !(change.period > 0 && change.period < Infinity)) {
      throw new Error(`the period of ${row.id} is '${row.period_days}'`);
    }
    const found = starsOfRow(row, ofId.get(plain(row.id)) ?? []);
    absent += !found.length;
    // Of a stitched star's rows, one with a class outweighs a rejection.
    for (const star of found) if (change.label || !changes.get(star)?.label) changes.set(star, change);
  }
  return { changes: [...changes], absent };
}
