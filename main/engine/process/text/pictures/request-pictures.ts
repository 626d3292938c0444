import type { Outcome } from '../../../../../contract/activity.ts';
import { imagesIn, pictureOf, type GenerationRequest } from '../../../../inference/generation.ts';
import { info } from '../../../../support/outcomes.ts';
import { unlessAborted } from '../../../../support/unless-aborted.ts';
import type { MediaRows } from '../../jobs/messages.ts';
import type { LaidOutRequest } from '../../jobs/plans.ts';
import type { Provenance } from '../../jobs/queue.ts';
import type { Job, JobEvent } from '../../jobs/reply-job.ts';
import { mediaWithin } from '../../jobs/spans.ts';
import type { Decoder } from '../decoder.ts';
import type { LaidOutPicture, Vision } from './vision.ts';

type MediaWanted = Extract<JobEvent, { type: 'media-wanted' }>;

/** In a prompt's progress, this share of a picture's cells stands for its encoding, and the rest for its prefill. */
const ENCODING_SHARE = 1 / 2;

const REUSED = info('image.reused', 'Reusing an image that was read before');

/** One request's pictures. The decode thread asks for a picture's rows only where its KV cache lacks the picture. */
export class RequestPictures {
  /** The request for a preparing thread, which has no use for the pictures' bytes. */
  readonly request: LaidOutRequest;
  readonly #vision: Vision;
  readonly #provenance: Provenance;
  readonly #pictures = new Map<string, LaidOutPicture>();
  /** The tiles of the picture that was last asked for. */
  #tiles: MediaRows[] = [];

  constructor(vision: Vision, request: GenerationRequest) {
    const { origin, owner, ephemeral } = request;
    for (const image of imagesIn(request.messages)) {
      if (!this.#pictures.has(image.hash))
        this.#pictures.set(image.hash, vision.layOut(pictureOf(request, image)));
    }
    const layouts = new Map(this.#pictures.entries().map(([hash, { layout }]) => [hash, layout]));
    this.request = { ...request, pictures: undefined, layouts };
    this.#vision = vision;
    this.#provenance = { origin, owner, ephemeral };
  }

  /** Runs a job and gives it the rows that it asks for. Its events gain the pictures' progress and outcomes. */
  async *run(
    decoder: Decoder<Job, JobEvent>,
    job: Omit<Job, 'id'>,
    signal: AbortSignal,
    onProgress: (event: Extract<JobEvent, { type: 'reading' }>) => void,
  ): AsyncGenerator<JobEvent, void> {
    let total = job.prompt.tokens.length;
    let completed = 0;
    for await (const event of decoder.run(job, signal)) {
      if (event.type === 'media-wanted') {
        const outcome = await this.#fetch(event, signal, (cells) => {
          completed = Math.min(Math.max(completed, event.span.start + cells), total);
          onProgress({ type: 'reading', completed, total, picture: true });
        });
        const rows = this.#tiles.find(({ hash }) => hash === event.span.hash);
        if (!rows) return;
        decoder.supply(event.id, rows);
        if (outcome) yield { type: 'outcome', outcome };
      } else if (event.type === 'reading') {
        completed = Math.max(completed, event.completed);
        yield { ...event, completed };
      } else {
        if (event.type === 'shortened') [total, completed] = [job.shorterPrompt?.tokens.length ?? total, 0];
        yield event;
        if (event.type !== 'started') continue;
        for (const outcome of this.#openingOutcomes(job, event.reused)) yield { type: 'outcome', outcome };
      }
    }
  }

  #openingOutcomes({ prompt }: Omit<Job, 'id'>, reused: number): Outcome[] {
    const lastTiles = new Set(this.#pictures.values().map(({ tiles }) => tiles.at(-1)?.hash));
    const count = mediaWithin(prompt, reused).filter(({ hash }) => lastTiles.has(hash)).length;
    return [...this.#vision.outcomes, ...(count > 0 ? [{ ...REUSED, count }] : [])];
  }

  /** Gets the tiles of a span's picture, unless they are at hand or `signal` aborts. Returns where they came from. */
  async #fetch(
    { span }: MediaWanted,
    signal: AbortSignal,
    onCells: (cells: number) => void,
  ): Promise<Outcome | undefined> {
    const isWanted = ({ hash }: { hash: string }): boolean => hash === span.hash;
    if (this.#tiles.some(isWanted)) return undefined;
    const picture = this.#pictures.values().find(({ tiles }) => tiles.some(isWanted));
    if (!picture) throw new Error('The prompt holds an image that the request does not.');
    const onProgress = (fraction: number): void => {
      if (!signal.aborted) onCells(Math.floor(fraction * picture.cells * ENCODING_SHARE));
    };
    onProgress(0);
    const seen = await unlessAborted(
      this.#vision.see(picture, this.#provenance, { signal, onProgress }),
      signal,
    );
    this.#tiles = seen?.tiles ?? [];
    return seen?.outcome;
  }
}
