import { LoopGuard } from '../../main/engine/process/decode/rules/loop-guard.ts';
import type { Vocabulary } from '../../main/engine/process/formats/vocabulary.ts';
import { repetitionAskedIn } from '../../main/engine/process/prepare/loop-watch.ts';

export interface Replayed {
  /** Where the guard first steps in: after how many tokens, and the place that it goes back to. */
  alarm?: { at: number; place: number };
  /** The most tokens in a row that let none through to the reader. */
  longestPause: number;
}

/** Shows the guard a reply that is already written. */
export function replay(
  vocabulary: Pick<Vocabulary, 'piece'>,
  question: string,
  tokens: Iterable<number>,
  retracts = true,
): Replayed {
  const watch = { retracts, reasoning: null, ...repetitionAskedIn(question) };
  const guard = new LoopGuard(watch, (token) => vocabulary.piece(token));
  let [at, shown, pause, longestPause] = [0, 0, 0, 0];
  for (const token of tokens) {
    const loop = guard.push(token);
    at++;
    if (loop) return { alarm: { at, place: loop.word }, longestPause };
    const released = guard.release();
    pause = released > shown ? 0 : pause + 1;
    shown = released;
    longestPause = Math.max(longestPause, pause);
  }
  return { longestPause };
}
