import type { z } from 'zod';
import { canvasSettingsSchema, type CanvasSettings } from '../../../../contract/canvas.ts';
import { loadOptionsSchema, type LoadOptions } from '../../../../contract/load-options.ts';
import { respell } from '../../../../contract/settings-spellings.ts';
import {
  settingsPatchSchema,
  settingsSchema,
  STAGES,
  type Settings,
  type SettingsPatch,
} from '../../../../contract/settings.ts';
import type { Fields } from './fields.ts';
import { asFlag, asNumber, isEmpty, shown, shownKey, squeeze } from './values.ts';

const BIAS = settingsSchema.shape.logit_bias.valueType;

/** Settings of another app that Gesso lacks: the values at which each does nothing, or `any` if it never matters. */
export type Foreign = Record<string, readonly (number | boolean | string)[] | 'any'>;

/** A preset while it is read from a file. Nothing is left out of it without a warning. */
export class Draft {
  name: string | undefined;
  description = '';
  systemPrompt = '';
  readonly settings: SettingsPatch;
  readonly canvas: CanvasSettings = {};
  readonly load: LoadOptions = {};
  /** As the file names them. Only whoever knows the file's folder can make them a load option. */
  adapters: unknown[] | undefined;
  readonly warnings: string[] = [];

  /** `defaults` are the other app's, for whatever Gesso or a model would otherwise set differently. */
  constructor(defaults: SettingsPatch = {}) {
    this.settings = structuredClone(defaults);
  }

  /** Like the two below, it does nothing for undefined. `key` is the file's name for the setting. */
  set(name: keyof Settings, value: unknown, key: string = name): void {
    if (value === undefined) return;
    const respelt = respell({ [name]: value }, STAGES);
    Object.assign(this.settings, this.#checked(settingsPatchSchema, respelt, key, value));
  }

  setCanvas(name: keyof CanvasSettings, value: unknown, key: string = name): void {
    if (value === undefined) return;
    Object.assign(this.canvas, this.#checked(canvasSettingsSchema, { [name]: value }, key, value));
  }

  setLoad(name: keyof LoadOptions, value: unknown, key: string = name): void {
    if (value === undefined) return;
    Object.assign(this.load, this.#checked(loadOptionsSchema, { [name]: value }, key, value));
  }

  /** Takes numbers that mean the same here: those in `same` by their own names, and the rest from the file's. */
  copy(fields: Fields, same: (keyof Settings)[], renamed: Record<string, keyof Settings> = {}): void {
    for (const name of same) this.set(name, fields.number(name));
    for (const [key, name] of Object.entries(renamed)) this.set(name, fields.number(key), key);
  }

  /** Takes a number for which the other app reads 0 or less as what Gesso writes as `instead`. */
  copyPositive(fields: Fields, key: string, name: keyof Settings, instead: number): void {
    const value = fields.number(key);
    this.set(name, value !== undefined && value <= 0 ? instead : value, key);
  }

  /** Takes a count for which 0 or less lets the app choose. So does the other app's `usual` one, which nobody chose. */
  copyLoad(fields: Fields, key: string, name: keyof LoadOptions, usual?: number): void {
    const value = fields.number(key) ?? 0;
    if (value > 0 && value !== usual) this.setLoad(name, value, key);
  }

  bias(token: unknown, bias: unknown, key: string): void {
    const id = asNumber(token) ?? NaN;
    const isBan = bias === false || bias === '-inf' || bias === -Infinity;
    const amount = isBan ? '-inf' : BIAS.safeParse(asNumber(bias)).data;
    // A file may ban 100,000 ids, and a schema for the whole setting would take seconds over them.
    if (!Number.isSafeInteger(id) || id < 0) this.leaveOut(key, token, 'it is not a token id');
    else if (amount === undefined)
      this.leaveOut(key, [token, bias], 'in Gesso a bias is a number from -1000 to 1000');
    else (this.settings.logit_bias ??= {})[id] = amount;
  }

  leaveOut(key: string, value: unknown, reason: string): void {
    this.warnings.push(`${shownKey(key)} (${shown(asNumber(value) ?? value)}) was left out: ${reason}.`);
  }

  /** Names whatever has not been read and would have had an effect. */
  finish(fields: Fields, foreign: Foreign = {}): void {
    const known = new Map(Object.entries(foreign).map(([key, idle]) => [squeeze(key), idle]));
    for (const [key, value] of fields.rest()) {
      const idle = known.get(squeeze(key));
      if (isEmpty(value) || idle === 'any' || idle?.some((other) => isSame(value, other))) continue;
      this.leaveOut(key, value, idle ? 'Gesso’s presets have no such setting' : 'Gesso does not know it');
    }
  }

  #checked<T>(schema: z.ZodType<T>, patch: unknown, key: string, value: unknown): T | undefined {
    const { data, error } = schema.safeParse(patch);
    const problem = error?.issues[0]?.message;
    if (problem)
      this.leaveOut(
        key,
        value,
        problem.startsWith('must ') ? `in Gesso it ${problem}` : 'Gesso cannot use that value',
      );
    return data;
  }
}

function isSame(value: unknown, idle: number | boolean | string): boolean {
  if (Array.isArray(value)) return value.every((item) => isSame(item, idle));
  if (typeof idle === 'string') return typeof value === 'string' && squeeze(value) === squeeze(idle);
  return (typeof idle === 'number' ? asNumber(value) : asFlag(value)) === idle;
}
