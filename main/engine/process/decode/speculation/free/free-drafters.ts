import { isFromApi } from '../../../jobs/queue.ts';
import type { Job } from '../../../jobs/reply-job.ts';
import type { Drafter, DraftRequest, DraftSession } from '../drafter.ts';
import { EarlierReplies } from './earlier-replies.ts';
import type { Speller } from './forced-tokens.ts';
import { Odds } from './odds.ts';
import { FreeSession, LOOKUP } from './session.ts';

/** The drafters that run no model, for one loaded model. */
export function freeDrafters(target: Speller): Drafter[] {
  return [new FreeDrafter(target)];
}

/** What the requests of one privacy scope leave to the next ones. A reply's speed would tell what another scope wrote. */
class Scope {
  readonly replies = new EarlierReplies();
  readonly odds = new Odds();
}

class FreeDrafter implements Drafter {
  readonly name = LOOKUP.name;
  readonly manner = LOOKUP.manner;
  readonly #speller: Speller;
  readonly #scopes = { app: new Scope(), api: new Scope() };
  /** The requests under way whose replies will be remembered. */
  readonly #memorable = new Set<Job>();

  constructor(speller: Speller) {
    this.#speller = speller;
  }

  open(request: DraftRequest): DraftSession {
    const { job, text } = request;
    const scope = this.#scopes[isFromApi(job) ? 'api' : 'app'];
    const odds = new Odds(scope.odds);
    // The app's text is erased by its owner, so what has none is not kept.
    if (!job.ephemeral && (isFromApi(job) || job.owner !== undefined)) this.#memorable.add(job);
    const close = (): void => {
      if (!this.#memorable.delete(job) || text.generated === 0) return;
      scope.replies.add(text.tokens.slice(-text.generated), job.owner);
      odds.teachParent();
    };
    return new FreeSession(request, { speller: this.#speller, earlier: scope.replies.index, odds, close });
  }

  forget(owners: readonly string[]): void {
    for (const job of this.#memorable)
      if (owners.some((owner) => owner === job.owner)) this.#memorable.delete(job);
    for (const { replies } of Object.values(this.#scopes)) replies.forget(owners);
  }
}
