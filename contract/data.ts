import { z } from 'zod';

/** That the database is damaged, or that a damaged one was rebuilt. Only the second can be dismissed. */
export const dataNoticeSchema = z.object({
  kind: z.enum(['damaged', 'recovered']),
  message: z.string(),
  /** A line for each chat or other thing that lost something, or came from a backup. */
  details: z.array(z.string()),
});
export type DataNotice = z.infer<typeof dataNoticeSchema>;
