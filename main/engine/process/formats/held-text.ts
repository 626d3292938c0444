// A parser of a streaming reply holds text back while it may still become a marker. These bound what is held.
import { formatCount } from '../../../../contract/format.ts';
import { RequestError } from '../../../inference/request-error.ts';
import { JsonNesting } from '../../../support/json-nesting.ts';

export const MOST_STOPS = 1024;
export const LONGEST_STOP = 1024;
/** Held text is searched again at every token, so its length is what a token costs. */
export const MOST_HELD = 65_536;
export const LONGEST_CALL = 1_000_000;
export const DEEPEST_CALL = 128;

export function checkStops(stops: readonly string[]): void {
  if (stops.length <= MOST_STOPS && stops.every(({ length }) => length <= LONGEST_STOP)) return;
  const most = `${formatCount(MOST_STOPS, 'text')} of ${formatCount(LONGEST_STOP, 'character')}`;
  throw new RequestError('invalid', `stop may hold at most ${most} each.`);
}

/** Stops a reply whose held text has grown too long. White space is held too, since a marker may follow it. */
export function checkHeld(held: string): void {
  if (held.length > MOST_HELD) throw runaway(`${formatCount(MOST_HELD, 'character')} of blank or stray text`);
}

/** Bounds one tool call as it streams. The check takes each piece that the model wrote, and that piece as JSON. */
export function callChecker(): (written: string, json: string) => void {
  const nesting = new JsonNesting(DEEPEST_CALL);
  let length = 0;
  return (written, json) => {
    length += written.length;
    if (length > LONGEST_CALL) throw runaway(`${formatCount(LONGEST_CALL, 'character')} in one tool call`);
    if (nesting.exceededBy(json)) throw runaway(`${DEEPEST_CALL} levels of nesting in a tool call`);
  };
}

function runaway(excess: string): Error {
  return new Error(
    `The reply was stopped, since the model wrote over ${excess}. Try again, or use another model.`,
  );
}

/** The length of the longest end of `text` that more text could complete into one of `markers`. */
export function partialMatchLength(text: string, markers: readonly string[]): number {
  const longest = Math.max(0, ...markers.map((marker) => marker.length - 1));
  for (let length = Math.min(longest, text.length); length > 0; length--) {
    const end = text.slice(-length);
    if (markers.some((marker) => marker.startsWith(end))) return length;
  }
  return 0;
}
