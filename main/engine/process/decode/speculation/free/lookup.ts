import type { Job } from '../../../jobs/reply-job.ts';
import { AcceptanceRate } from '../acceptance-rate.ts';
import type { Fact, Guess } from './odds.ts';
import { BREAK, LONGEST_MATCH, SuffixIndex } from './suffix-index.ts';

/** A match this long is a passage that the reply is copying, and no chance likeness. */
const PASSAGE = 4;
const MOST_TRAILS = 3;
/** How many tokens an edit may put in, or leave out, before the passage is given up. */
const LONGEST_EDIT = 24;
/** A reply that goes on with its passages this often is a light edit. */
const FAITHFUL = 0.94;
const MATCH_FACTS = [
  [40, 'match40'],
  [20, 'match20'],
  [10, 'match10'],
  [5, 'match5'],
  [3, 'match3'],
  [2, 'match2'],
  [1, 'match1'],
] as const;

interface Place {
  index: SuffixIndex;
  place: number;
}

/** Where the reply stands in a passage after a `match`, or where it left it `missed` tokens ago. */
interface Trail extends Place {
  match: number;
  missed: number;
}

/** One reason to expect a token. */
interface Sighting extends Place {
  token: number;
  match: number;
  /** The trail that goes on from here if the token is drawn. */
  trail?: Trail;
  facts?: Fact[];
}

/** What the reply wrote in place of some tokens of a passage. */
interface Edit {
  removed: number;
  inserted: Int32Array;
}

interface Found extends Guess {
  sightings: Sighting[];
}

/**
 * Guesses that a reply which has begun to copy a text will go on doing so, as an edit or a quotation does. Where the
 * reply departs from a passage, it keeps the place, and so finds the passage again a token after the edit.
 */
export class Lookup {
  /** The predictions, the prompt and the reply. */
  readonly #own = new SuffixIndex();
  readonly #earlier: SuffixIndex;
  readonly #promptStart: number;
  readonly #replyStart: number;
  /** By the token at which each began. A renaming makes the same edit again and again. */
  readonly #edits = new Map<number, Edit>();
  /** How often the reply has gone on with a passage of the prompt or a prediction. */
  readonly #fidelity = new AcceptanceRate({ prior: { chance: 0.9 }, weight: 2, memory: 20 });
  #trails: readonly Trail[] = [];

  constructor({ prompt, predictions = [] }: Job, earlier: SuffixIndex) {
    const index = this.#own;
    // The latest places are tried first, so the likeliest prediction goes in last.
    for (const prediction of predictions.toReversed()) {
      this.#trails = [{ index, place: index.length, match: 0, missed: 0 }];
      index.append(prediction);
      index.append([BREAK]);
    }
    this.#promptStart = index.length;
    index.append(prompt.tokens);
    this.#replyStart = index.length;
    this.#earlier = earlier;
  }

  /** Takes back what `reply` no longer holds, and returns how many of its tokens have been seen. */
  rewindTo(reply: (index: number) => number | undefined): number {
    let seen = this.#own.length - this.#replyStart;
    while (seen > 0 && this.#own.at(this.#replyStart + seen - 1) !== reply(seen - 1)) seen--;
    this.#own.truncate(this.#replyStart + seen);
    return seen;
  }

  /** Undoes every `advance` that `explore` makes. */
  tentatively<Result>(explore: () => Result): Result {
    const [{ length }, trails] = [this.#own, this.#trails];
    try {
      return explore();
    } finally {
      this.#own.truncate(length);
      this.#trails = trails;
    }
  }

  guesses(allows: (token: number) => boolean): Found[] {
    const sightings = [
      ...this.#trails.flatMap((trail) => this.#along(trail)),
      ...this.#search(this.#own),
      ...this.#search(this.#earlier),
    ];
    const found = [...Map.groupBy(sightings, ({ token }) => token)]
      .filter(([token]) => token >= 0 && allows(token))
      .map(([token, own]) => ({ token, sightings: own, match: Math.max(...own.map(({ match }) => match)) }))
      .sort((first, second) => second.match - first.match);
    return found.map(({ token, sightings: own, match }, rank) => {
      const rival = found[rank === 0 ? 1 : 0]?.match ?? 0;
      return { token, sightings: own, facts: this.#factsOf(own, match, rival) };
    });
  }

  /** Moves past a token of the reply, and notes how it treats the passages that were being copied. */
  learn(token: number): void {
    const found = this.guesses(() => true);
    const followed = this.#trails.find((trail) => trail.missed === 0 && this.#isGiven(trail));
    if (followed) this.#fidelity.record(this.#own.at(followed.place) === token);
    for (const { trail, place } of sightingsOf(token, found)) {
      if (!trail || !this.#isGiven(trail)) continue;
      const shared = Math.min(this.#own.matchAt(place, this.#own), place - trail.place, trail.missed);
      const inserted = this.#own.slice(this.#own.length - trail.missed, this.#own.length - shared);
      const first = this.#own.at(trail.place);
      if (inserted.length === 0) this.#edits.delete(first);
      else this.#edits.set(first, { removed: place - trail.place - shared, inserted });
    }
    this.advance(token, found);
  }

  /** Moves past a token. `found` are the guesses that were just made for it. */
  advance(token: number, found: readonly Found[]): void {
    const right = sightingsOf(token, found);
    const trails = this.#trails.map((trail) => {
      const sighting = right.find((each) => each.trail === trail);
      return sighting ? onward(sighting) : { ...trail, missed: trail.missed + 1 };
    });
    const [longest] = right.toSorted((first, second) => second.match - first.match);
    if (longest && !longest.facts && longest.match + 1 >= PASSAGE) trails.push(onward(longest));
    this.#trails = trails
      .filter(({ missed }) => missed <= LONGEST_EDIT)
      .sort((first, second) => first.missed - second.missed)
      .filter(
        (trail, rank, all) =>
          rank === all.findIndex(({ index, place }) => index === trail.index && place === trail.place),
      )
      .slice(0, MOST_TRAILS);
    this.#own.append([token]);
  }

  #search(index: SuffixIndex): Sighting[] {
    return Array.from(index.placesLike(this.#own), (place) => this.#sightingAt(index, place)).filter(
      ({ match }) => match > 0,
    );
  }

  #sightingAt(index: SuffixIndex, place: number): Sighting {
    return { index, place, token: index.at(place), match: index.matchAt(place, this.#own) };
  }

  #along(trail: Trail): Sighting[] {
    const { index, place, match, missed } = trail;
    const at = (later: number, ...facts: Fact[]): Sighting => ({
      index,
      place: later,
      token: index.at(later),
      match,
      trail,
      facts,
    });
    const edit = this.#editAt(trail);
    if (!edit) return missed === 0 ? [at(place, 'follows')] : this.#afterEdit(trail);
    const token = edit.inserted[missed];
    if (token === undefined) return [at(place + edit.removed, 'follows', 'afterKnownEdit')];
    const replacement: Sighting = { index, place, token, match, facts: ['replacement'] };
    return missed === 0 ? [at(place, 'follows', 'replaced'), replacement] : [replacement];
  }

  /** The edit that was made before at such a place, if the reply has so far done the same. */
  #editAt(trail: Trail): Edit | undefined {
    const edit = this.#isGiven(trail) ? this.#edits.get(trail.index.at(trail.place)) : undefined;
    const written = edit && this.#own.slice(this.#own.length - trail.missed, this.#own.length);
    return written?.every((token, index) => token === edit?.inserted[index]) ? edit : undefined;
  }

  /** A passage goes on at the nearest best match, or else as if one token had been replaced, or none. */
  #afterEdit(trail: Trail): Sighting[] {
    const { index, place, missed } = trail;
    const at = (later: number, fact: Fact): Sighting => ({
      ...this.#sightingAt(index, later),
      trail,
      facts: [fact],
    });
    const matches = Array.from({ length: LONGEST_EDIT }, (_, skipped) =>
      index.matchAt(place + skipped, this.#own),
    );
    const longest = Math.max(...matches);
    if (longest > 0) return [at(place + matches.indexOf(longest), 'resumes')];
    return missed < PASSAGE ? [at(place + 1, 'afterReplacement'), at(place, 'afterInsertion')] : [];
  }

  /** Whether a place is in the prompt or a prediction. */
  #isGiven({ index, place }: Place): boolean {
    return index === this.#own && place < this.#replyStart;
  }

  /** `match` is the longest match of a token's sightings, and `rival` the longest of any other token's. */
  #factsOf(sightings: Sighting[], match: number, rival: number): Set<Fact> {
    const facts = new Set<Fact>(['any', ...sightings.flatMap((each) => each.facts ?? [])]);
    const bucket = MATCH_FACTS.find(([least]) => match >= least);
    if (bucket) facts.add(bucket[1]);
    if (rival > match) facts.add('outmatched');
    else if (rival === 0) facts.add('alone');
    else if (rival === match) facts.add('tied');
    if (sightings.filter((each) => !each.facts && each.match === match).length > 1)
      facts.add('severalPlaces');
    for (const each of sightings) if (each.match === match || each.trail) facts.add(this.#sourceOf(each));
    if ((facts.has('follows') || facts.has('resumes')) && this.#fidelity.chance >= FAITHFUL)
      facts.add('faithful');
    return facts;
  }

  #sourceOf({ index, place }: Place): Fact {
    if (index === this.#earlier) return 'earlier';
    if (place < this.#promptStart) return 'prediction';
    return place < this.#replyStart ? 'prompt' : 'reply';
  }
}

function sightingsOf(token: number, found: readonly Found[]): Sighting[] {
  return found.find((guess) => guess.token === token)?.sightings ?? [];
}

function onward({ index, place, match }: Sighting): Trail {
  return { index, place: place + 1, match: Math.min(match + 1, LONGEST_MATCH), missed: 0 };
}
