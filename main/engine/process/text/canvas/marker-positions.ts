import type { ReasoningMarkers } from '../../formats/reasoning.ts';

/** The positions that spell the markers around a reply's opening reasoning, and the space after the first. */
export function markerPositions(
  size: number,
  spell: (index: number) => string,
  { open, close }: ReasoningMarkers,
): Set<number> {
  const pieces: string[] = [];
  let text = '';
  for (let index = 0; index < size; index++) {
    const piece = spell(index);
    pieces.push(piece);
    text += piece;
    // Most replies have no reasoning, which their first token shows.
    if (text.length <= open.length + piece.length && !open.startsWith(text.slice(0, open.length)))
      return new Set();
  }
  if (!text.startsWith(open)) return new Set();

  const opened = text.length - text.slice(open.length).trimStart().length;
  const closeAt = text.indexOf(close, opened);
  const positions = new Set<number>();
  let start = 0;
  pieces.forEach((piece, index) => {
    const end = start + piece.length;
    if (end <= opened || (closeAt >= 0 && start >= closeAt && end <= closeAt + close.length))
      positions.add(index);
    start = end;
  });
  return positions;
}
