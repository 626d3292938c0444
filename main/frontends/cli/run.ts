import type { Command } from 'commander';
import type { CanvasSettings, Family } from '../../../contract/canvas.ts';
import type { Message } from '../../../contract/chats.ts';
import type { GenerationResult } from '../../inference/generation.ts';
import { newMessage } from '../../store/tables/messages.ts';
import { now } from '../../support/clock.ts';
import { checkCanChat, Turn } from '../../workspace/chats/turn.ts';
import type { Listener } from '../../workspace/works/recording.ts';
import { addGeneratingFlags, printJson, withModel, type GeneratingFlags } from './generating.ts';
import { checkCanSee, readQuestion, type QuestionFlags } from './question.ts';
import {
  addCanvasFlags,
  addFormatFlags,
  addSettingFlags,
  CANVAS_ONLY_NAMES,
  canvasSettingsFromFlags,
  flagOf,
  formatFromFlags,
  settingsFromFlags,
} from './setting-flags.ts';
import { chatInTerminal } from './terminal-chat.ts';

const CHAT_MODELS = {
  suits: ({ family, embeds }: { family: Family; embeds: boolean }): boolean =>
    family !== 'masked-lm' && !embeds,
  fallback: (): null => null,
  remote: true,
};

interface ProfileFigures {
  prompt_ms: number;
  forward_ms: number;
  sample_ms: number;
  text_ms: number;
  transport_ms: number;
}

export function addRunCommand(program: Command): void {
  const command = program
    .command('run')
    .description('stream one reply to the prompt and any piped input; with neither, chat in the terminal')
    .option(
      '--attach <file>',
      'a text file, a PDF or an image to ask about; may be repeated',
      (path: string, earlier?: string[]) => [...(earlier ?? []), path],
    )
    .option('--profile', 'split the time into prompt, forward, sample, text and transport')
    .action(run);
  addGeneratingFlags(command);
  addFormatFlags(command);
  addSettingFlags(command);
  addCanvasFlags(command, CANVAS_ONLY_NAMES);
}

async function run(words: string[], flags: GeneratingFlags & QuestionFlags): Promise<void> {
  // Everything that can be refused is refused before a download starts.
  const patch = settingsFromFlags(flags);
  const canvasSettings = canvasSettingsFromFlags(flags, CANVAS_ONLY_NAMES);
  const format = formatFromFlags(flags);
  const { parts, pictures } = await readQuestion(words, flags);
  const chats = words.length === 0 && process.stdin.isTTY;
  if (parts.length === 0 && !chats)
    throw new Error('The prompt is empty. Give one as an argument, or on stdin.');
  if (flags.json && chats) throw new Error('--json needs a prompt, as an argument or on stdin.');
  if (flags.profile && chats) throw new Error('--profile needs a prompt, as an argument or on stdin.');
  if (!flags.json && patch.top_logprobs) throw new Error('--top-logprobs needs --json, which prints them.');

  await withModel(flags, CHAT_MODELS, async ({ services, signal, transcript, resolve }) => {
    const values = { settings: patch, canvas: canvasSettings };
    const { model, family } = resolve(values);
    if (family === 'autoregressive') refuseCanvasFlags(model.name, canvasSettings);
    if (flags.profile && model.kind === 'remote')
      throw new Error(`--profile cannot see into ${model.remote.engine}.`);
    checkCanChat(model.name, family);
    if (pictures.length > 0) checkCanSee(services, model);
    const turnAfter = (history: Message[]): Turn =>
      new Turn(services, resolve(values), history, { format, pictures });

    if (chats) {
      transcript.note(`Loading ${model.name}…`);
      signal.addEventListener('abort', () => void services.engine.unload());
      await services.inference.load(model);
      await chatInTerminal(turnAfter, parts, transcript, signal);
    } else {
      const turn = turnAfter([newMessage({ role: 'user', parts })]);
      let delayMs = 0;
      const write = (show: Listener): Promise<GenerationResult> =>
        turn.run(signal, (event) => {
          if (event.type === 'parts') delayMs += now() - event.drawnAt;
          show(event);
        });
      const result = await transcript.show(turn.resolved, write, flags.json);
      const profile = flags.profile ? profileOf(result, delayMs) : undefined;
      if (flags.json) printJson(result, turn.resolved.settings, { profile });
      else if (profile) transcript.note(describeProfile(profile, result));
    }
  });
}

function refuseCanvasFlags(model: string, settings: CanvasSettings): void {
  const given = Object.keys(settings).map(flagOf);
  if (given.length > 0)
    throw new Error(`${model} is not a diffusion model, so it has no use for ${given.join(' or ')}.`);
}

/** The engine times its own parts. `delayMs` is the reader's sum of how long each event took to arrive. */
function profileOf({ timings }: GenerationResult, delayMs: number): ProfileFigures {
  const { prompt_ms, forward_ms = 0, sample_ms, text_ms = 0 } = timings;
  return { prompt_ms, forward_ms, sample_ms, text_ms, transport_ms: Math.max(0, delayMs - text_ms) };
}

function describeProfile(figures: ProfileFigures, { usage }: GenerationResult): string {
  const line = (part: string, ms: number, tokens: number, note = ''): string => {
    const each = (ms / Math.max(1, tokens)).toFixed(3);
    return `${part.padEnd(10)}${ms.toFixed(1).padStart(9)} ms${each.padStart(10)} ms a token${note}`;
  };
  const { completion_tokens: written } = usage;
  const beside = ', beside the next pass';
  return [
    line('prompt', figures.prompt_ms, usage.prompt_tokens - usage.cached_tokens, ' read'),
    line('forward', figures.forward_ms, written - 1),
    line('sample', figures.sample_ms, written),
    line('text', figures.text_ms, written, beside),
    line('transport', figures.transport_ms, written, beside),
  ].join('\n');
}
