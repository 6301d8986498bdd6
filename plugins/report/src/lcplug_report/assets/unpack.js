// Undoes packing.py.

async function unpacked({ low, step, width, deflated }) {
  const bytes = Uint8Array.from(atob(deflated), (character) => character.charCodeAt(0));
  const inflating = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  const planes = new Uint8Array(await new Response(inflating).arrayBuffer());
  const values = new Float64Array(planes.length / width);
  const wrap = 256 ** width;
  let count = 0;
  for (let point = 0; point < values.length; point++) {
    for (let plane = 0; plane < width; plane++) {
      count += planes[plane * values.length + point] * 256 ** plane;
    }
    count %= wrap;
    values[point] = low + step * count;
  }
  return values;
}

async function starPage(number) {
  const pending = [];
  const page = JSON.parse(byId(`star-${number}`).textContent, function (key, value) {
    if (value?.deflated) pending.push(unpacked(value).then((values) => (this[key] = values)));
    return value;
  });
  await Promise.all(pending);
  return page;
}
