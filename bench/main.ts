import { Argument, Command } from 'commander';
import { wholeNumber } from '../main/frontends/cli/input.ts';
import { runScript } from '../scripts/support/script.ts';
import { describeHardware, formatReport } from './support/report.ts';
import type { Suite, SuiteOptions } from './support/suite.ts';

const SUITES = {
  accuracy: () => import('./accuracy.ts'),
  app: () => import('./app.ts'),
  canvas: () => import('./canvas.ts'),
  constrained: () => import('./constrained.ts'),
  decode: () => import('./decode.ts'),
  gpu: () => import('./gpu.ts'),
  loops: () => import('./loops.ts'),
  memory: () => import('./memory.ts'),
  mtp: () => import('./mtp.ts'),
  parsers: () => import('./parsers.ts'),
  sampler: () => import('./sampler.ts'),
  serve: () => import('./serve.ts'),
  stream: () => import('./stream.ts'),
  threads: () => import('./threads.ts'),
  trace: () => import('./trace.ts'),
} satisfies Record<string, () => Promise<{ suite: Suite }>>;

interface Flags extends Pick<SuiteOptions, 'model' | 'rounds' | 'peer'> {
  quick?: true;
  json?: true;
  part?: string[];
}

async function measure(name: keyof typeof SUITES, options: Flags): Promise<void> {
  const { quick = false, json, part: parts, ...others } = options;
  const {
    suite,
    PARTS = [],
    FLAGS = [],
  }: { suite: Suite; PARTS?: string[]; FLAGS?: string[] } = await SUITES[name]();
  const unused = Object.keys(others).find((flag) => !FLAGS.includes(flag));
  if (unused !== undefined) throw new Error(`The ${name} suite has no use for --${unused}.`);
  const unknown = parts?.find((part) => !PARTS.includes(part));
  if (unknown !== undefined) {
    throw new Error(`The ${name} suite has no part "${unknown}". It has ${PARTS.join(', ') || 'none'}.`);
  }
  const rows = await suite({ quick, parts, ...others });
  const hardware = describeHardware();
  console.log(json ? JSON.stringify({ hardware, rows }, null, 2) : formatReport(hardware, rows));
}

const program = new Command('bench')
  .description('Time Gesso beside its peers, in one run.')
  .addArgument(new Argument('<suite>', 'what to measure').choices(Object.keys(SUITES)))
  .option('--quick', 'fewer rounds, for a rough figure')
  .option('--part <names...>', 'only these parts, of a suite that has several')
  .option('--model <patterns...>', 'these models, in which * is any text (serve, accuracy)')
  .option(
    '--rounds <number>',
    'how often to time each request on each model (serve, mtp, canvas, gpu)',
    wholeNumber(1, 100),
  )
  .option(
    '--peer <path>',
    'a llama-server that is already built (serve, mtp, gpu), or for DiffusionGemma a built checkout of Gesso (canvas, gpu)',
  )
  .option('--json', 'print {hardware, rows} instead of a table')
  .action(measure);

// No benchmark is to meet the models of this computer's other apps.
process.env.GESSO_FIND_MODELS = 'off';
await runScript(() => program.parseAsync());
