/** A user's message and whatever follows it up to the next, in tokens. */
export interface TurnCost {
  question: number;
  answer: number;
}

/**
 * How many of the oldest turns to leave out so that the rest take at most `budget` tokens. The last always stays.
 *
 * Leaving out anything means reading all the rest again, so a cut goes down to half the budget and then holds
 * for many turns. Replaying the conversation from its start finds the same cuts every time, with nothing stored.
 */
export function turnsToDrop(turns: TurnCost[], budget: number): number {
  let dropped = 0;
  let size = 0;
  turns.forEach((turn, index) => {
    size += turn.question;
    if (size > budget) {
      for (const old of turns.slice(dropped, index)) {
        if (size <= budget / 2) break;
        size -= old.question + old.answer;
        dropped++;
      }
    }
    size += turn.answer;
  });
  return dropped;
}
