import { InvalidArgumentError, Option, type Command } from 'commander';
import {
  cacheTypeSchema,
  DEFAULT_IDLE_MINUTES,
  DEFAULT_PROMPT_CACHE_MB,
  loadOptionsSchema,
  type LoadOptions,
} from '../../../contract/engine.ts';
import { messageOf } from '../../support/errors.ts';
import { readTextFile } from './input.ts';
import { wholeNumber } from './whole-number.ts';

const { shape } = loadOptionsSchema;

/** Gives `command` the flags that say how to load a model. Most are named for their key in LoadOptions. */
export function addLoadFlags(command: Command): void {
  const options = [
    count('--context-length', 'how many tokens the model can hold', shape.contextLength.unwrap()),
    count('--threads', 'CPU threads for the model', shape.threads.unwrap()),
    new Option('--affinity <mode>', 'pin the threads: off, compact, node:N or numa-split').argParser(
      affinity,
    ),
    count('--gpu-layers', 'how many layers run on the GPU', shape.gpuLayers.unwrap()),
    new Option('--flash-attention', 'use flash attention'),
    new Option('--no-flash-attention', 'do not use flash attention'),
    cacheType('--cache-type', 'how the context is stored; q8_0 halves its memory'),
    cacheType('--cache-type-k', 'the same for its keys alone'),
    cacheType('--cache-type-v', 'the same for its values alone'),
    new Option('--chat-template-file <file>', 'Jinja to use in place of the model’s chat template').argParser(
      template,
    ),
    count('--parallel', 'how many requests are answered at once', shape.parallel.unwrap()),
    new Option('--speculation', 'guess tokens ahead while that pays'),
    new Option('--no-speculation', 'never guess tokens ahead'),
    new Option('--draft-model <model>', 'a small model to make the guesses: a library name or a GGUF path'),
    count(
      '--prompt-cache-mb',
      `disk space for prompts that have been read (${DEFAULT_PROMPT_CACHE_MB}; 0 keeps none)`,
      shape.promptCacheMb.unwrap(),
    ),
    new Option('--prompt-cache-api', 'keep prompts from the API on disk too'),
    new Option('--no-prompt-cache-api', 'keep them in memory only (the default)'),
    count(
      '--idle-minutes',
      `unload the model after this long unused (${DEFAULT_IDLE_MINUTES}; 0 is never)`,
      shape.idleMinutes.unwrap(),
    ),
  ];
  for (const option of options) command.addOption(option.helpGroup('Loading (by default, chosen to fit):'));
}

/** The load options among a command's flags. One that was not given is absent, so it overrides nothing. */
export function loadOptionsFromFlags(flags: object): LoadOptions {
  const { cacheType: both, chatTemplateFile: chatTemplate } = flags as Record<string, unknown>;
  const given = Object.entries({ cacheTypeK: both, cacheTypeV: both, chatTemplate, ...flags });
  return loadOptionsSchema
    .strip()
    .parse(Object.fromEntries(given.filter(([, value]) => value !== undefined)));
}

function cacheType(flag: string, help: string): Option {
  return new Option(`${flag} <type>`, help).choices(cacheTypeSchema.options);
}

function template(path: string): string {
  let text: string;
  try {
    text = readTextFile(path);
  } catch (error) {
    throw new InvalidArgumentError(`It cannot be read: ${messageOf(error)}`);
  }
  if (shape.chatTemplate.safeParse(text).success) return text;
  throw new InvalidArgumentError(text === '' ? 'It is empty.' : 'It is far longer than any chat template.');
}

function affinity(text: string): string {
  const { error } = shape.affinity.safeParse(text);
  if (error) throw new InvalidArgumentError(`It ${error.issues[0]?.message}.`);
  return text;
}

function count(
  flag: string,
  help: string,
  range: { minValue: number | null; maxValue: number | null },
): Option {
  return new Option(`${flag} <number>`, help).argParser(
    wholeNumber(range.minValue ?? 0, range.maxValue ?? Infinity),
  );
}
