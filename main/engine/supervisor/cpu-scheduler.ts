import type { Footprint } from '../protocol/calls.ts';

type Model = Pick<Footprint, 'busyThreads' | 'cores'>;

/** One request's claim on the processor. The requests of one model share its threads. */
export interface Claim {
  footprint: Model;
  /** An urgent claim goes ahead of the claims that wait, and pauses running ones that can stand by. */
  urgent: boolean;
  /** Pauses all of the model's work, until the signal aborts. */
  standBy?: (signal: AbortSignal) => void;
}

export interface Turn {
  waits: boolean;
  begun: Promise<unknown>;
  /** Ends the turn, or gives up waiting for it. Safe to call twice. */
  end: () => void;
}

/**
 * llama.cpp's threads spin while they wait for each other, so two models on too few cores are far slower
 * together than in turn. A model is known by its footprint.
 */
export class CpuScheduler {
  readonly #begun = new Set<Claim>();
  readonly #waiting = new Map<Claim, () => void>();
  readonly #standing = new Map<Model, AbortController>();

  take(claim: Claim): Turn {
    const begun = new Promise<void>((begin) => {
      if (claim.footprint.busyThreads === 0) begin();
      else this.#waiting.set(claim, begin);
    });
    this.#share();
    const end = (): void => {
      if (this.#waiting.delete(claim) || this.#begun.delete(claim)) this.#share();
    };
    return { waits: this.#waiting.has(claim), begun, end };
  }

  /** No claim begins while an earlier one lacks cores, so that a stream of requests to one model starves no other. */
  #share(): void {
    const working = new Set<Model>();
    const crowdedOut = new Map<Model, Claim>();
    let blocked = false;
    for (const claim of this.#line()) {
      const { footprint } = claim;
      const waits = this.#waiting.has(claim);
      if (waits && blocked) continue;
      if (hasRoom(working, footprint)) {
        working.add(footprint);
        if (waits) this.#begin(footprint);
      } else {
        blocked = true;
        if (!waits) crowdedOut.set(footprint, claim);
      }
    }
    this.#standBy(crowdedOut);
  }

  /** Running claims that may not be paused, urgent waiting ones, other running ones, then the rest; each by age. */
  #line(): Claim[] {
    const rank = (claim: Claim): number => {
      if (this.#waiting.has(claim)) return claim.urgent ? 1 : 3;
      return claim.urgent || !claim.standBy ? 0 : 2;
    };
    return [...this.#begun, ...this.#waiting.keys()].sort((first, second) => rank(first) - rank(second));
  }

  /** A model's requests begin together, to be batched. */
  #begin(footprint: Model): void {
    for (const [claim, begin] of this.#waiting) {
      if (claim.footprint !== footprint) continue;
      this.#waiting.delete(claim);
      this.#begun.add(claim);
      begin();
    }
  }

  #standBy(crowdedOut: Map<Model, Claim>): void {
    for (const [footprint, standby] of this.#standing) {
      if (!crowdedOut.has(footprint) && this.#standing.delete(footprint)) standby.abort();
    }
    for (const [footprint, { standBy }] of crowdedOut) {
      if (this.#standing.has(footprint)) continue;
      const standby = new AbortController();
      this.#standing.set(footprint, standby);
      standBy?.(standby.signal);
    }
  }
}

function hasRoom(working: Set<Model>, footprint: Model): boolean {
  if (working.size === 0 || working.has(footprint)) return true;
  return [...working, footprint].reduce((sum, { busyThreads }) => sum + busyThreads, 0) <= footprint.cores;
}
