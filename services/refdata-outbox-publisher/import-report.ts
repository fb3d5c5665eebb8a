import { z } from 'zod';

const rowNotes = z.array(z.object({ line: z.int(), reason: z.string() }));

export const importReportSchema = z.object({
  created: z.int(),
  updated: z.int(),
  unchanged: z.int(),
  deleted: z.int().optional().describe('Only with replace'),
  rejected: rowNotes.describe('Rows that look like stocks and could not be loaded'),
  ignored: rowNotes.describe('Rows that are not stocks'),
  refused: z.string().optional().describe('Why replace changed nothing'),
});
export type ImportReport = z.infer<typeof importReportSchema>;

const progressSchema = z.object({
  stage: z.enum(['checking', 'loading']),
  done: z.int(),
  total: z.int(),
});
export type ImportProgress = z.infer<typeof progressSchema>;

/** A line of the answer to `Accept: application/x-ndjson`. The last is a report or an error. */
export const importLineSchema = z.union([
  z.object({ progress: progressSchema }),
  z.object({ report: importReportSchema }),
  z.object({ error: z.object({ code: z.string(), message: z.string() }) }),
]);
export type ImportLine = z.infer<typeof importLineSchema>;
