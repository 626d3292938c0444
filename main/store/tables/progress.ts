import { progressSchema, type Progress } from '../../../contract/works.ts';
import { jsonText, toJson } from '../sqlite/json.ts';

const { shape } = progressSchema;

/** Reads the columns that messages and runs share. Each has a fallback, so one bad field cannot hide a work. */
export const progressColumns = {
  status: shape.status.catch('complete'),
  notices: jsonText.pipe(shape.notices).catch([]),
  usage: jsonText.pipe(shape.usage).catch(null),
  timings: jsonText.pipe(shape.timings).catch(null),
};

export function progressToRow({ notices, usage, timings }: Progress): Record<string, unknown> {
  return { notices: toJson(notices), usage: toJson(usage), timings: toJson(timings) };
}
