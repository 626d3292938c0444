import { canvasLengthFor, GAP, type Block } from '../../jobs/canvas-job.ts';

/** Cuts a template every `length` positions from `origin` on, and keeps the blocks that hold a gap. */
export function evenBlocks(template: Int32Array, length: number, origin = 0): Block[] {
  const blocks: Block[] = [];
  for (let start = origin; start < template.length; start += length) {
    const end = Math.min(start + length, template.length);
    if (template.subarray(Math.max(start, 0), end).includes(GAP)) blocks.push({ start, end });
  }
  return blocks;
}

/**
 * The canvases of a model that was trained on one `length`. The last is shorter if the template or the `room` is.
 * Where the rest of a template is too long for one, it starts at the next gap, to see most of the text after it.
 */
export function wholeCanvases(template: Int32Array, length: number, room: number): Block[] {
  const blocks: Block[] = [];
  for (let from = 0, gap = template.indexOf(GAP); gap >= 0; gap = template.indexOf(GAP, from)) {
    const start = template.length - from <= length ? from : gap;
    from = Math.min(start + canvasLengthFor(template.length - start, length), room);
    blocks.push({ start, end: from });
  }
  return blocks;
}

/** Whether a block ends in a gap that pinned text follows, which it therefore cannot see. */
export function hidesLaterText(template: Int32Array, { end }: Block): boolean {
  return template[end - 1] === GAP && template.subarray(end).some((token) => token !== GAP);
}
