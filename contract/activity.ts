import { z } from 'zod';

/** Which path really ran, and how often. `kind` is stable; `message` is plain words for the user. */
export const outcomeSchema = z.object({
  kind: z.string(),
  message: z.string(),
  count: z.number(),
  /** A warning is a fallback or a loss; its message gives the cause and, where there is one, the cure. */
  level: z.enum(['info', 'warning']),
  /** For a message with one request's figures: the wording that is true of every such outcome. */
  general: z.string().optional(),
  /** What the log says in place of a message that quotes the request. */
  logged: z.string().optional(),
});
export type Outcome = z.infer<typeof outcomeSchema>;

export const logLineSchema = z.object({
  /** Rises by one per line, for as long as the app runs. */
  id: z.number(),
  time: z.number(),
  level: z.enum(['info', 'warn', 'error']),
  text: z.string(),
});
export type LogLine = z.infer<typeof logLineSchema>;
