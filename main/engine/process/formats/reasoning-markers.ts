/** How a model fences its reasoning. */
export interface ReasoningMarkers {
  open: string;
  close: string;
  /** What a reply with no reasoning starts with, in a format that has such a thing. */
  direct?: string;
  /** The empty reasoning that a model of this format writes before every answer. */
  empty?: string;
  /** The white space that it leaves after the reasoning. */
  gap?: string;
}

const THINK: ReasoningMarkers = { open: '<think>', close: '</think>', gap: '\n\n' };

/** Keyed by something that only a template of that format holds. */
const FORMATS: Record<string, ReasoningMarkers> = {
  '<|channel|>analysis': {
    open: '<|channel|>analysis<|message|>',
    close: '<|end|><|start|>assistant<|channel|>final<|message|>',
    direct: '<|channel|>final<|message|>',
  },
  '<|channel>': { open: '<|channel>thought', close: '<channel|>', empty: '<|channel>thought\n<channel|>' },
  '[THINK]': { open: '[THINK]', close: '[/THINK]' },
  '<seed:think>': { open: '<seed:think>', close: '</seed:think>' },
  '<mm:think>': { open: '<mm:think>', close: '</mm:think>' },
  '<|START_THINKING|>': { open: '<|START_THINKING|>', close: '<|END_THINKING|>' },
};

/** Many models write `<think>` although their template never mentions it, so that is the default. */
export function reasoningMarkersFor(template: string): ReasoningMarkers {
  return Object.entries(FORMATS).find(([sign]) => template.includes(sign))?.[1] ?? THINK;
}
