import { DEFAULT_SETTINGS, type Stage } from '../../../../contract/settings.ts';
import { planStages } from '../../../sampler/stages.ts';
import { Draft, type Foreign } from './draft.ts';
import { Fields } from './fields.ts';
import { TRANSFORMERS_ONLY } from './generation-config.ts';
import { llamaOrder, readStages, textGenOrder, withEveryStage } from './order.ts';
import { applyDoSample, copyCommon, NEUTRAL, setDynamicTemperature } from './textgen.ts';
import { isEmpty, shown } from './values.ts';

const FOREIGN: Foreign = {
  ...TRANSFORMERS_ONLY,
  tfs: [1],
  rep_pen_decay: [0],
  rep_pen_slope: [0, 1],
  encoder_rep_pen: [1],
  skew: [0],
  n: [1],
  max_tokens_second: [0],
  add_bos_token: [true],
  negative_prompt: [],
  grammar_string: [],
  json_schema: [],
  // These change no token.
  json_schema_allow_empty: 'any',
  rep_pen_size: 'any',
  streaming: 'any',
  skip_special_tokens: 'any',
  spaces_between_special_tokens: 'any',
  speculative_ngram: 'any',
  include_reasoning: 'any',
  truncation_length: 'any',
};

/** SillyTavern fills these in from the character and the user. */
const MACRO = /\{\{[^{}]{1,40}\}\}/;
const TOKEN_IDS = /^\[([\d\s,]+)\]$/;

/** A text completion preset. */
export function fromSillyTavern(fields: Fields): Draft {
  const draft = new Draft({ ...NEUTRAL, repeat_last_n: -1, dry_penalty_last_n: -1 });
  draft.name = fields.text('name');
  draft.copy(fields, ['min_keep'], {
    temp: 'temperature',
    rep_pen: 'repeat_penalty',
    freq_pen: 'frequency_penalty',
    presence_pen: 'presence_penalty',
    // The spelling of its KoboldAI presets.
    typical: 'typical_p',
    mirostat: 'mirostat',
  });
  draft.copyPositive(fields, 'nsigma', 'top_n_sigma', -1);
  draft.copyPositive(fields, 'genamt', 'max_tokens', -1);
  // To the back ends that these presets are written for, a window of 0 is the whole context.
  draft.copyPositive(fields, 'rep_pen_range', 'repeat_last_n', -1);
  draft.copyPositive(fields, 'dry_penalty_last_n', 'dry_penalty_last_n', -1);
  draft.copyLoad(fields, 'max_length', 'contextLength');
  copyCommon(draft, fields);
  if (fields.flag('ignore_eos_token')) draft.set('ignore_eos', true);
  const [low, high] = [fields.number('min_temp'), fields.number('max_temp')];
  if (fields.flag('dynatemp')) setDynamicTemperature(draft, low ?? 0, high ?? 2);
  applyDoSample(draft, fields);
  dropMacroBreakers(draft);
  copyBiases(draft, fields);
  copyBans(draft, fields);
  copyOrder(draft, fields);
  draft.finish(fields, FOREIGN);
  return draft;
}

/** A master export, which holds a preset beside a system prompt and templates. */
export function fromMasterExport(fields: Fields): Draft {
  const preset = fields.section('preset');
  const draft = preset.rest().length > 0 ? fromSillyTavern(preset) : new Draft();
  const prompt = fields.section('sysprompt');
  const instruct = fields.section('instruct');
  draft.name ??= prompt.text('name');
  draft.systemPrompt = prompt.text('content') ?? instruct.text('system_prompt') ?? '';
  const [macro] = MACRO.exec(draft.systemPrompt) ?? [];
  if (macro)
    draft.warnings.push(
      `The system prompt holds macros such as ${shown(macro)}, which Gesso does not fill in.`,
    );
  const afterHistory = prompt.take('post_history');
  if (!isEmpty(afterHistory))
    draft.leaveOut('post_history', afterHistory, 'Gesso adds nothing after the chat');
  for (const key of ['instruct', 'context', 'reasoning']) {
    if (!isEmpty(fields.take(key)))
      draft.warnings.push(`The ${key} template was left out: Gesso uses the model’s own chat template.`);
  }
  draft.finish(fields);
  return draft;
}

/** A system prompt that was exported alone. */
export function fromSystemPrompt(fields: Fields): Draft {
  return fromMasterExport(new Fields([['sysprompt', Object.fromEntries(fields.rest())]]));
}

function dropMacroBreakers(draft: Draft): void {
  const kept = draft.settings.dry_sequence_breakers?.filter((breaker) => {
    const isMacro = MACRO.test(String(breaker));
    if (isMacro) draft.leaveOut('dry_sequence_breakers', breaker, 'Gesso has no such macro');
    return !isMacro;
  });
  draft.set('dry_sequence_breakers', kept);
}

function copyBiases(draft: Draft, fields: Fields): void {
  for (const item of fields.list('logit_bias') ?? []) {
    const entry = Fields.of('logit_bias', item);
    const text = entry.text('text') ?? '';
    const tokens = tokenIdsIn(text);
    if (tokens) for (const token of tokens) draft.bias(token, entry.number('value') ?? 0, 'logit_bias');
    else if (text !== '') draft.leaveOut('logit_bias', text, 'Gesso biases token ids, and not text');
  }
}

/** A line is a list of token ids, a phrase in quotes, or text of which every token is banned. */
function copyBans(draft: Draft, fields: Fields): void {
  const lines = ['banned_tokens', 'global_banned_tokens']
    .flatMap((key) => fields.texts(key) ?? [])
    .flatMap((text) => text.split('\n'));
  if (fields.flag('send_banned_tokens') === false) return;
  const phrases: string[] = [];
  for (const line of lines.map((text) => text.trim()).filter(Boolean)) {
    const tokens = tokenIdsIn(line);
    if (tokens) for (const token of tokens) draft.bias(token, '-inf', 'banned_tokens');
    else if (/^".+"$/.test(line)) phrases.push(line.slice(1, -1));
    else
      draft.leaveOut(
        'banned_tokens',
        line,
        'Gesso bans token ids and phrases. Put it in quotes to ban the phrase',
      );
  }
  if (phrases.length > 0) draft.set('banned_phrases', phrases);
}

function tokenIdsIn(text: string): Set<number> | undefined {
  const ids = TOKEN_IDS.exec(text.trim())?.[1]?.match(/\d+/g);
  return ids ? new Set(ids.map(Number)) : undefined;
}

/**
 * A preset holds an order for each of four back ends, and does not say which its author used. The first that
 * is there is taken, llama.cpp's foremost, and any other that would sample differently is named.
 */
function copyOrder(draft: Draft, fields: Fields): void {
  const temperatureLast = fields.flag('temperature_last');
  const arrangements: Record<string, (listed: Stage[]) => Stage[]> = {
    samplers: llamaOrder,
    sampler_priority: (listed) => textGenOrder(listed, temperatureLast),
    sampler_order: withEveryStage,
    samplers_priorities: withEveryStage,
  };
  const orders = Object.entries(arrangements).flatMap(([key, arrange]) => {
    const listed = readStages(draft, fields, key);
    return listed ? [{ key, order: arrange(listed) }] : [];
  });
  if (!fields.has('sampler_priority') && (temperatureLast !== undefined || orders.length === 0)) {
    const implied = { key: 'temperature_last', order: textGenOrder(undefined, temperatureLast ?? true) };
    // Beside an order it only settles where the temperature goes, and is no rival to it otherwise.
    if (orders.length === 0) orders.push(implied);
    else if (isTemperatureLast(draft, orders[0]?.order) !== isTemperatureLast(draft, implied.order))
      orders.push(implied);
  }

  const [taken, ...others] = orders;
  if (!taken) return;
  draft.set('samplers', taken.order);
  const effect = running(draft, taken.order).join(', ');
  const rivals = others
    .filter(({ order }) => running(draft, order).join(', ') !== effect)
    .map(({ key }) => key);
  if (rivals.length === 0) return;
  draft.warnings.push(
    `The order of stages is that of ${taken.key}: ${effect}. For other back ends the file has another, in ${rivals.join(' and ')}.`,
  );
}

function running(draft: Draft, samplers: Stage[] = []): string[] {
  return planStages({ ...DEFAULT_SETTINGS, ...draft.settings, samplers }).stages;
}

function isTemperatureLast(draft: Draft, order?: Stage[]): boolean {
  return running(draft, order).at(-1) === 'temperature';
}
