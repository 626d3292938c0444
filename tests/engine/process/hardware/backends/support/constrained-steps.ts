// Writes replies under a grammar twice: a token at a time with the reference sampler, and then with drafts on CUDA.
// It reads a list of Trials as JSON, and prints a Report for each. NVIDIA's driver has to be the double.
import { statSync } from 'node:fs';
import { json } from 'node:stream/consumers';
import { resolveSettings, type SettingsPatch } from '../../../../../../contract/settings.ts';
import { createSampler } from '../../../../../../main/engine/process/addon/addon.ts';
import type { ConstrainedDraw } from '../../../../../../main/engine/process/addon/constraint.ts';
import { createConstraint } from '../../../../../../main/engine/process/formats/constraint.ts';
import { parseGbnf } from '../../../../../../main/engine/process/formats/grammar/gbnf.ts';
import { networkOf } from '../../../../../../main/engine/process/formats/grammar/network.ts';
import { prepareSampler } from '../../../../../../main/sampler/sampler.ts';
import type { SamplerBackend } from '../../../../../../main/sampler/types.ts';
import { bytes, openModel } from '../../../../support/batcher.ts';

export interface Trial {
  gbnf: string;
  settings: SettingsPatch;
  /** Each step's draft, in which a `?` stands for the right token. */
  drafts: string[];
  /** What the first token of a step may not be. */
  banned?: string;
}

export interface Report {
  plain: ConstrainedDraw[];
  steps: { draws: ConstrainedDraw[]; waits: number }[];
}

/** A reply with no grammar has the first row of every step. */
const MATE = { sequence: 0, position: 0, tokens: Int32Array.of(66), outputs: 1 };

const { context, vocabulary } = await openModel('llama');
const waitsSoFar = () => statSync(process.env.GESSO_FAKE_CUDA_WAITS ?? '').size;

function openReply({ gbnf, settings }: Trial, backend: SamplerBackend, sequence: number) {
  const { config } = prepareSampler(resolveSettings({ seed: 3, ...settings }), vocabulary, backend);
  const sampler = createSampler(config, new Int32Array());
  const mate = { sampler: createSampler(config, new Int32Array()), row: 0 };
  const network = networkOf(parseGbnf(gbnf, vocabulary));
  const spec = { ...network, shownTokens: new Int32Array(), opening: new Uint8Array() };
  const constraint = createConstraint(spec, context);
  const all: ConstrainedDraw[] = [];
  return {
    all,
    step(draft: Int32Array, banned?: Int32Array): ConstrainedDraw[] {
      const tokens = Int32Array.of(all.at(-1)?.token ?? 65, ...draft);
      context.truncate(sequence, all.length);
      context.truncate(MATE.sequence, 0);
      context.decode([MATE, { sequence, position: all.length, tokens, outputs: tokens.length }]);
      const [, draws = []] = context.draw([mate, { sampler, row: 1, draft, banned, constraint }]);
      all.push(...draws);
      return draws;
    },
  };
}

function run(trial: Trial): Report {
  const [plain, drafted] = [openReply(trial, 'reference', 1), openReply(trial, 'cuda', 2)];
  const banned = bytes(trial.banned ?? '');
  const steps = trial.drafts.map((pattern) => {
    const draft = bytes(pattern);
    for (let place = 0; place <= draft.length; place++) {
      const [{ token = -1 } = {}] = plain.step(new Int32Array(), place === 0 ? banned : undefined);
      if (pattern[place] === '?') draft[place] = token;
      if (draft[place] !== token) break;
    }
    const before = waitsSoFar();
    return { draws: drafted.step(draft, banned), waits: waitsSoFar() - before };
  });
  return { plain: plain.all, steps };
}

// The first draw waits for the sampler's self-test too.
run({ gbnf: 'root ::= "a"', settings: {}, drafts: [''] });
process.stdout.write(JSON.stringify(((await json(process.stdin)) as Trial[]).map(run)));
