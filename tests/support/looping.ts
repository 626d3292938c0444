import type { SettingsPatch } from '../../contract/settings.ts';

export const END_TOKEN = 257;

/** Settings under which a random model writes "ha ha ha…" for ever. Denied its "h", it takes `wayOut`. */
export function laughing(wayOut: number | string): SettingsPatch {
  const [h, a, space] = Buffer.from('ha ');
  const other = typeof wayOut === 'string' ? wayOut.charCodeAt(0) : wayOut;
  const logit_bias = { [h]: 300, [a]: 270, [space]: 240, [other]: 220 };
  return { temperature: 0, presence_penalty: 100, repeat_last_n: 2, logit_bias };
}
