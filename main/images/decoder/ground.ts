/** The grey levels to choose from, in order of preference. */
const GROUNDS = [255, 0, 128];
/** Ink whose luma is nearer to the ground's than this is hard to read. */
const CONTRAST = 64;
/** Fainter ink is a shadow or the soft rim of a letter. */
const INK_ALPHA = 64;

/**
 * The colour to put behind an image's transparent parts: the one that hides the least of the ink that borders them.
 * Outlines are counted, and not areas, so that thin text outweighs a large shape.
 */
export function groundFor(rgba: Buffer, width: number): { r: number; g: number; b: number } {
  const isClear = (at: number): boolean => (rgba[at + 3] ?? 255) < INK_ALPHA;
  const row = width * 4;
  const hidden = GROUNDS.map((level) => ({ level, pixels: 0 }));
  for (let at = 0; at < rgba.length; at += 4) {
    if (isClear(at) || !(isClear(at - 4) || isClear(at + 4) || isClear(at - row) || isClear(at + row)))
      continue;
    const luma = 0.299 * rgba.readUInt8(at) + 0.587 * rgba.readUInt8(at + 1) + 0.114 * rgba.readUInt8(at + 2);
    for (const ground of hidden) if (Math.abs(luma - ground.level) < CONTRAST) ground.pixels++;
  }
  const { level } = hidden.reduce((best, ground) => (ground.pixels < best.pixels ? ground : best));
  return { r: level, g: level, b: level };
}
