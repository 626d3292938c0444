import type { Command } from 'commander';
import { parseTemplate } from '../../../contract/template.ts';
import type { Services } from '../../services/services.ts';
import { generationRequest } from '../../workspace/canvases/request.ts';
import { follow } from '../../workspace/works/recording.ts';
import { addGeneratingFlags, printJson, withModel, type GeneratingFlags } from './generating.ts';
import { readPrompt } from './input.ts';
import { addCanvasFlags, canvasSettingsFromFlags } from './setting-flags.ts';

export function addCanvasCommand(program: Command): void {
  const command = program
    .command('canvas')
    .description('denoise a reply with a diffusion model, or fill the gaps in a template, redrawn live')
    .option('--template <text>', 'text to keep, with [_] for a gap of one token and [_8] for one of eight')
    .action(canvas);
  addGeneratingFlags(command);
  addCanvasFlags(command);
}

async function canvas(words: string[], flags: GeneratingFlags & { template?: string }): Promise<void> {
  const settings = canvasSettingsFromFlags(flags);
  const segments = parseTemplate(flags.template ?? '');
  if (flags.template !== undefined && !segments.some(({ type }) => type === 'gap')) {
    throw new Error('--template has no gap. Write [_] for one token, or [_8] for eight.');
  }
  const prompt = await readPrompt(words, flags, words.length > 0 || segments.length > 0);
  if (prompt === '' && segments.length === 0) throw new Error('Give a prompt, or a --template with gaps.');

  const suits = ({ family }: { family: string }): boolean => family !== 'autoregressive';
  await withModel(
    flags,
    { suits, fallback: askForModel },
    async ({ services, signal, transcript, resolve }) => {
      const resolved = resolve({ canvas: settings });
      const request = generationRequest(resolved, { prompt, segments });
      const result = await transcript.show(
        resolved,
        (listener) => follow(services.inference.generate(resolved.model, request, signal), listener),
        flags.json,
      );
      if (flags.json) printJson(result, {});
    },
  );
}

/** Diffusion models differ too much in size and skill for one to be fetched unasked. */
function askForModel({ library }: Services): never {
  const offers = library
    .catalogue()
    .filter(({ family, fits }) => family !== 'autoregressive' && fits)
    .map(({ reference }) => ` -m ${reference}`);
  throw new Error(`The library has no diffusion model. Name one with${offers.join(' or') || ' -m'}.`);
}
