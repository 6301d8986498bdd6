// Undoes packing.py.

async function unpacked({ low, step, width, deflated }) {
  const bytes = Uint8Array.fromBase64(deflated);
  const inflating = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
  const planes = new Uint8Array(await new Response(inflating).arrayBuffer());
  const values = new Float64Array(planes.length / width);
  const mask = 256 ** width - 1;
  let count = 0;
  for (let point = 0; point < values.length; point++) {
    for (let plane = 0; plane < width; plane++) count += planes[plane * values.length + point] << (8 * plane);
    count &= mask;
    values[point] = low + step * count;
  }
  return values;
}

// The JSON of that script element, or one `part` of it, with its numbers unpacked.
async function embedded(id, part) {
  const whole = JSON.parse(byId(id).textContent);
  const unpackIn = (holder) => Promise.all(Object.entries(holder).map(async ([key, value]) => {
    if (typeof value?.deflated === "string") holder[key] = await unpacked(value);
    else if (value && typeof value === "object") await unpackIn(value);
  }));
  await unpackIn((part ? whole[part] : whole) ?? {});
  return whole;
}
