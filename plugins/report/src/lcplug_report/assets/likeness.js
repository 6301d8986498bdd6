// How alike the stars are, by the vectors of `lcplug similar`. Each model has a space of its own.

class Likeness {
  constructor(stars, spaces) {
    this.spaces = spaces.map(({ numbers, vectors, places }) => {
      const size = vectors.length / numbers.length;
      return new Map(numbers.map((number, at) => [stars[number], {
        vector: vectors.subarray(at * size, (at + 1) * size),
        place: places.subarray(2 * at, 2 * at + 2),
      }]));
    });
  }

  // By star, for those that can be compared with it.
  distancesFrom(star) {
    const space = this.spaces.find((own) => own.has(star)) ?? new Map();
    const from = space.get(star)?.vector;
    return new Map([...space].map(([other, { vector }]) =>
      [other, other === star ? -1 : Math.hypot(...vector.map((value, at) => value - from[at]))]));
  }
}
