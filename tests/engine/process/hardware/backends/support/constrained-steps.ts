// Writes replies under a grammar twice: a token at a time with the reference sampler, and then with drafts on CUDA.
// It reads a list of Trials as JSON, and prints a Report for each. NVIDIA's driver has to be the double.
import { readFileSync, statSync } from 'node:fs';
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

const { context, vocabulary } = await openModel('llama');
const waitsSoFar = () => statSync(process.env.GESSO_FAKE_CUDA_WAITS ?? '').size;

function openReply({ gbnf, settings }: Trial, backend: SamplerBackend, sequence: number) {
  const { config } = prepareSampler(resolveSettings({ seed: 3, ...settings }), vocabulary, backend);
  const sampler = createSampler(config, new Int32Array());
  const network = networkOf(parseGbnf(gbnf, vocabulary));
  const spec = { ...network, shownTokens: new Int32Array(), opening: new Uint8Array() };
  const constraint = createConstraint(spec, context);
  const all: ConstrainedDraw[] = [];
  return {
    all,
    step(draft: Int32Array, banned?: Int32Array): ConstrainedDraw[] {
      const tokens = Int32Array.of(all.at(-1)?.token ?? 65, ...draft);
      context.truncate(sequence, all.length);
      context.decode([{ sequence, position: all.length, tokens, outputs: tokens.length }]);
      const [draws = []] = context.draw([{ sampler, row: 0, draft, banned, constraint }]);
      all.push(...draws);
      return draws;
    },
  };
}

function run(trial: Trial): Report {
  const [plain, drafted] = [openReply(trial, 'reference', 0), openReply(trial, 'cuda', 1)];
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
process.stdout.write(JSON.stringify((JSON.parse(readFileSync(0, 'utf8')) as Trial[]).map(run)));
