import { z } from 'zod';
import { adaptersSchema, type Adapter } from './adapters.ts';
import type { Family } from './canvas.ts';
import { parseNumber } from './typed-number.ts';

/** What a model does, as far as loading it goes. */
export type ModelKind = 'autoregressive' | 'diffusion' | 'masked-lm' | 'embedding';

export function kindOf({ family, embeds }: { family: Family; embeds: boolean }): ModelKind {
  if (embeds) return 'embedding';
  return family === 'autoregressive' || family === 'masked-lm' ? family : 'diffusion';
}

export type LoadValue = string | number | boolean | Adapter[];

export interface LoadOption {
  /** Its type and limits, which also decide how its flag is parsed and which control edits it. */
  schema: z.ZodNumber | z.ZodBoolean | z.ZodEnum | z.ZodString | typeof adaptersSchema;
  label: string;
  help: string;
  /** As the help writes it. A switch or a list gets a `--no-` twin, and a `<file>` is read for its text. */
  flag: string | null;
  /** The value that it has unless it is set. */
  fallback?: number | boolean | string;
  /** What to show for an unset option that has no fallback, where "Automatic" would be wrong. */
  unset?: string;
  /** An enum's values in words. `mac` confines one to Macs, or to all other computers. */
  choices?: readonly { value: string; label: string; mac?: boolean }[];
  /** The kinds of model that use it, by default all. Loading any other kind with it gives a warning. */
  appliesTo?: readonly ModelKind[];
  /** Whether a loaded model must be loaded again when it changes. */
  reloads: boolean;
  /** Whether it changes what the KV cache holds, so that prompts kept on disk under another value are of no use. */
  keysPromptCache?: true;
  /** `offered` by the preset editor, or `refused` in an imported file. Any other is kept and shown if a file sets it. */
  inPresets?: 'offered' | 'refused';
  /** Where the Models screen shows it, by default under "More". */
  shown?: 'first' | 'first-for-all-models' | 'in-its-own-editor';
}

/** Each type of KV cache, by llama.cpp's name, with its size in per cent of the usual. */
const CACHE_SIZES = {
  f32: 200,
  f16: 100,
  bf16: 100,
  q8_0: 53,
  q5_1: 38,
  q5_0: 34,
  q4_1: 31,
  q4_0: 28,
  iq4_nl: 28,
};
export type CacheType = keyof typeof CACHE_SIZES;

const CACHE_TYPE = {
  schema: z.enum(Object.keys(CACHE_SIZES) as CacheType[]),
  fallback: 'f16',
  choices: Object.entries(CACHE_SIZES).map(([value, size]) => ({
    value,
    label: `${value} · ${size}% of the size`,
  })),
  appliesTo: ['autoregressive'],
  reloads: true,
  keysPromptCache: true,
  inPresets: 'offered',
} as const;

const TABLE = {
  contextLength: {
    schema: z.int().min(64).max(4_194_304),
    label: 'Context length',
    help: 'How many tokens the model keeps in mind. More takes more memory.',
    flag: '--context-length <number>',
    reloads: true,
    inPresets: 'offered',
    shown: 'first',
  },
  threads: {
    schema: z.int().min(1).max(512),
    label: 'Threads',
    help: 'How many processor cores to work with.',
    flag: '--threads <number>',
    reloads: true,
    inPresets: 'offered',
    shown: 'first',
  },
  gpuLayers: {
    schema: z.int().min(0),
    label: 'GPU layers',
    help: 'How much of the model runs on the graphics card. 0 is none.',
    flag: '--gpu-layers <number>',
    reloads: true,
    inPresets: 'offered',
    shown: 'first',
  },
  cpuExperts: {
    schema: z.int().min(0),
    label: 'Layers with experts on the CPU',
    help: 'In a mixture of experts, how many layers keep their experts in main memory.',
    flag: '--cpu-experts <number>',
    appliesTo: ['autoregressive', 'diffusion'],
    reloads: true,
    inPresets: 'offered',
  },
  expertCacheMb: {
    schema: z.int().min(0),
    label: 'Expert cache, in MB',
    help: 'Room on the graphics card for the most used of those experts. 0 is none.',
    flag: '--expert-cache-mb <number>',
    appliesTo: ['autoregressive'],
    reloads: true,
    inPresets: 'offered',
  },
  tensorSplit: {
    schema: z.string().regex(/^(?=.*[1-9]) *\d+(\.\d+)? *(, *\d+(\.\d+)? *){0,15}$/, {
      error: 'must be a share for each graphics card, such as 3,1',
    }),
    label: 'Split over GPUs',
    help: 'Each graphics card’s share of the layers, such as 3,1.',
    flag: '--tensor-split <shares>',
    appliesTo: ['autoregressive'],
    reloads: true,
    inPresets: 'offered',
  },
  batchSize: {
    schema: z.int().min(64).max(16_384),
    label: 'Batch size',
    help: 'The most tokens of a prompt that are read in one step. More takes more memory.',
    flag: '--batch-size <number>',
    appliesTo: ['autoregressive'],
    reloads: true,
    inPresets: 'offered',
  },
  cacheTypeK: {
    ...CACHE_TYPE,
    label: 'Key cache type',
    help: 'How the context’s keys are stored: f16, or smaller and less exact.',
    flag: '--cache-type-k <type>',
    shown: 'first',
  },
  cacheTypeV: {
    ...CACHE_TYPE,
    label: 'Value cache type',
    help: 'How the context’s values are stored. A quantised type needs flash attention.',
    flag: '--cache-type-v <type>',
  },
  flashAttention: {
    schema: z.boolean(),
    label: 'Flash attention',
    help: 'Saves memory in long chats.',
    flag: '--flash-attention',
    appliesTo: ['autoregressive', 'diffusion', 'embedding'],
    reloads: true,
    keysPromptCache: true,
    inPresets: 'offered',
    shown: 'first',
  },
  cpuKernels: {
    schema: z.boolean(),
    label: 'Gesso’s CPU kernels',
    help: 'Faster arithmetic on the processor. Off leaves it all to llama.cpp.',
    flag: '--cpu-kernels',
    reloads: true,
    keysPromptCache: true,
  },
  chatTemplate: {
    schema: z.string().min(1).max(200_000),
    label: 'Chat template',
    help: 'Jinja that turns a chat into a prompt, in place of the file’s own.',
    flag: '--chat-template-file <file>',
    unset: 'The file’s own',
    appliesTo: ['autoregressive', 'diffusion'],
    reloads: true,
    shown: 'in-its-own-editor',
  },
  adapters: {
    schema: adaptersSchema,
    label: 'Adapters',
    help: 'LoRA adapters that change how the model writes: GGUF files or PEFT folders.',
    flag: '--lora <path[:scale]>',
    unset: 'None',
    appliesTo: ['autoregressive'],
    reloads: true,
    keysPromptCache: true,
    inPresets: 'offered',
    shown: 'in-its-own-editor',
  },
  parallel: {
    schema: z.int().min(1).max(64),
    label: 'Requests at once',
    help: 'How many replies the model writes side by side. More wait their turn.',
    flag: '--parallel <number>',
    appliesTo: ['autoregressive'],
    reloads: true,
    inPresets: 'offered',
  },
  speculation: {
    schema: z.boolean(),
    label: 'Guess ahead',
    help: 'Checks several guessed tokens in one step, while that is faster.',
    flag: '--speculation',
    fallback: true,
    appliesTo: ['autoregressive'],
    reloads: true,
    inPresets: 'offered',
  },
  draftModel: {
    schema: z.string().min(1),
    label: 'Draft model',
    help: 'What makes the guesses, by name or path: a small model of the same family, or a drafter.',
    flag: '--draft-model <model>',
    unset: 'The model’s own, if it has one',
    appliesTo: ['autoregressive'],
    reloads: true,
    inPresets: 'offered',
  },
  vision: {
    schema: z.boolean(),
    label: 'See images',
    help: 'Keeps memory free for the model’s projector, if it has one. Off leaves more for text.',
    flag: '--vision',
    fallback: true,
    appliesTo: ['autoregressive'],
    reloads: true,
  },
  imageTokens: {
    schema: z.int().min(64).max(16_384),
    label: 'Tokens for an image',
    help: 'A larger image is scaled down to about this many tokens. More shows finer print, and takes longer.',
    flag: '--image-tokens <number>',
    appliesTo: ['autoregressive'],
    reloads: true,
    inPresets: 'offered',
  },
  promptCacheMb: {
    schema: z.int().min(0),
    label: 'Prompt cache, in MB',
    help: 'Disk space that lets long chats reopen quickly. 0 keeps none.',
    flag: '--prompt-cache-mb <number>',
    fallback: 4096,
    appliesTo: ['autoregressive'],
    reloads: true,
  },
  promptCacheApi: {
    schema: z.boolean(),
    label: 'Keep API prompts on disk',
    help: 'Lets an agent’s long prompts outlast a restart. Off unless you turn it on.',
    flag: '--prompt-cache-api',
    fallback: false,
    appliesTo: ['autoregressive'],
    reloads: true,
    inPresets: 'refused',
  },
  affinity: {
    schema: z.string().regex(/^(off|compact|node:(0|[1-9]\d*)|numa-split)$/, {
      error: 'must be off, compact, node:N (as in node:0) or numa-split',
    }),
    label: 'Affinity',
    help: 'Pins threads on Linux: off, compact, node:N or numa-split.',
    flag: '--affinity <mode>',
    fallback: 'off',
    reloads: true,
  },
  idleMinutes: {
    schema: z.number().min(0).max(10_080),
    label: 'Idle minutes',
    help: 'An unused model is unloaded after this long. 0 is never.',
    flag: '--idle-minutes <number>',
    fallback: 30,
    reloads: false,
    shown: 'first-for-all-models',
  },
  sampler: {
    schema: z.enum(['reference', 'cpu', 'accelerate', 'metal', 'cuda']),
    label: 'Sampler',
    help: 'The reference is slow and plain, for comparing.',
    // The command line has GESSO_SAMPLER for this.
    flag: null,
    choices: [
      { value: 'cpu', label: 'Vector' },
      { value: 'accelerate', label: 'Accelerate', mac: true },
      { value: 'metal', label: 'Metal', mac: true },
      { value: 'cuda', label: 'CUDA', mac: false },
      { value: 'reference', label: 'Reference' },
    ],
    appliesTo: ['autoregressive', 'diffusion', 'masked-lm'],
    reloads: true,
    shown: 'first-for-all-models',
  },
} as const satisfies Record<string, LoadOption>;

type Table = typeof TABLE;
export type LoadOptionName = keyof Table;

/** Every option for loading a model. A new one needs a row here, one in the manual, and the code that uses it. */
export const LOAD_OPTIONS: Record<LoadOptionName, LoadOption> = TABLE;
export const LOAD_OPTION_NAMES = Object.keys(TABLE) as LoadOptionName[];

/** Sets the keys' type and the values' together, which is what nearly everyone means. */
export const BOTH_CACHE_TYPES: LoadOption = {
  ...CACHE_TYPE,
  label: 'Cache type',
  help: 'How the context is stored: f16, or smaller and less exact.',
  flag: '--cache-type <type>',
};

/** How to load a model. Whatever is left out has its fallback, or is chosen to fit the machine. */
export const loadOptionsSchema = z.strictObject(
  Object.fromEntries(LOAD_OPTION_NAMES.map((name) => [name, TABLE[name].schema.optional()])) as {
    -readonly [Name in LoadOptionName]: z.ZodOptional<Table[Name]['schema']>;
  },
);
export type LoadOptions = z.infer<typeof loadOptionsSchema>;

type HasFallback = { [Name in LoadOptionName]: Table[Name] extends { fallback: unknown } ? Name : never };

/** The option's value, or else its fallback. */
export function loadValue<Name extends HasFallback[LoadOptionName]>(
  options: LoadOptions,
  name: Name,
): NonNullable<LoadOptions[Name]> {
  return options[name] ?? (LOAD_OPTIONS[name].fallback as NonNullable<LoadOptions[Name]>);
}

/** Is equal for two sets of options unless they differ in a way that needs a reload, or another prompt cache. */
export function loadKey(options: LoadOptions, effect: 'reloads' | 'keysPromptCache'): string {
  const names = LOAD_OPTION_NAMES.filter((name) => LOAD_OPTIONS[name][effect]);
  return JSON.stringify(names.map((name) => options[name] ?? LOAD_OPTIONS[name].fallback));
}

export function appliesTo(name: LoadOptionName, kind: ModelKind): boolean {
  return LOAD_OPTIONS[name].appliesTo?.includes(kind) ?? true;
}

/** Checks what was typed for an option, in a field or after a flag. An error completes "It …". */
export function parseLoadOption({ schema }: LoadOption, text: string): z.ZodSafeParseResult<LoadValue> {
  if (schema.type !== 'number') return schema.safeParse(text);
  const { minValue, maxValue, format } = schema;
  const range =
    maxValue === Number.MAX_SAFE_INTEGER ? `from ${minValue} up` : `from ${minValue} to ${maxValue}`;
  const error = (): string => `must be a ${format === 'safeint' ? 'whole ' : ''}number ${range}`;
  return parseNumber(text, schema, { error });
}

export function isQuantised(type: CacheType): boolean {
  return type.includes('q');
}

/** Why these options cannot go together, as a clause. Left to itself, llama.cpp turns flash attention on. */
export function cacheConflict(options: LoadOptions): string | null {
  const type = loadValue(options, 'cacheTypeV');
  if (options.flashAttention !== false || !isQuantised(type)) return null;
  return `a ${type} value cache needs flash attention, which is turned off. Turn it on, or keep the values in f16`;
}

/** Options to set, and options to give back to whatever lies below. */
export const loadChangeSchema = z.object({
  set: loadOptionsSchema.optional(),
  reset: z.array(loadOptionsSchema.keyof()).optional(),
});
export type LoadChange = z.infer<typeof loadChangeSchema>;

/** Throws if the options that the change comes to cannot work together. */
export function withChange(options: LoadOptions, { set = {}, reset = [] }: LoadChange): LoadOptions {
  const kept = Object.entries(options).filter(([key]) => !reset.some((name) => name === key));
  const changed = { ...Object.fromEntries(kept), ...set };
  const conflict = cacheConflict(changed);
  if (conflict) throw new Error(`Not saved: ${conflict}.`);
  return changed;
}
