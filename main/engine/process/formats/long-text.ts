// llama.cpp splits text into words with std::regex, which recurses once for each character of a word and overflows
// the stack on a very long one. A call into llama.cpp also cannot be interrupted. So a long text goes in pieces.

/** A piece is at least this many characters long and at most twice that, unless it ends in a long run. */
const PIECE_LENGTH = 4096;
const LONGEST_RUN = 2048;
const RUN = new RegExp(
  [String.raw`[\p{L}\p{M}]`, String.raw`\p{N}`, String.raw`[^\p{L}\p{N}]`]
    .map((kind) => `${kind}{1,${LONGEST_RUN}}`)
    .join('|'),
  'gu',
);

/** Where a cut changes no token, the safest first: between two words, after a clause, between any two characters. */
const SEAMS = [/(?<=[\p{L}\p{N}]) \p{L}/u, /(?<=[\p{L}\p{N}])[\n,;。，、]/u, /[^\uDC00-\uDFFF]/];

function firstPiece(text: string): string {
  const head = text.slice(0, 2 * PIECE_LENGTH);
  const rest = head.slice(PIECE_LENGTH);
  const seam = SEAMS.map((pattern) => rest.search(pattern)).find((index) => index >= 0) ?? 0;
  const piece = head === text ? text : head.slice(0, PIECE_LENGTH + seam);
  if (piece.length <= LONGEST_RUN) return piece;
  const run = piece.matchAll(RUN).find(([characters]) => characters.length >= LONGEST_RUN);
  return run ? piece.slice(0, run.index + run[0].length) : piece;
}

/** Tokenises what is not the start of a text. SentencePiece puts a space before a text, and a line break takes that space. */
export function midText(tokenize: (piece: string) => Int32Array): (piece: string) => Int32Array {
  const lead = tokenize('\n').length > 1 ? '\n' : '';
  const skipped = tokenize(lead).length;
  return (piece) => tokenize(lead + piece).subarray(skipped);
}

/**
 * Tokenises a text of any length with `tokenize`, which must add no special token. It stops early once it has more
 * than `most` tokens.
 */
export function tokenizeInPieces(
  text: string,
  tokenize: (piece: string) => Int32Array,
  most = Infinity,
): Int32Array {
  const first = firstPiece(text);
  if (first === text) return tokenize(text);
  const tokenizeLater = midText(tokenize);
  const tokens = [...tokenize(first)];
  for (let start = first.length; start < text.length && tokens.length <= most;) {
    const piece = firstPiece(text.slice(start));
    for (const token of tokenizeLater(piece)) tokens.push(token);
    start += piece.length;
  }
  return Int32Array.from(tokens);
}
