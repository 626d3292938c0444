import { constants } from 'node:os';
import type { LogLine } from '../../../contract/activity.ts';
import type { Services } from '../../services/services.ts';

const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

type Work = (services: Services, signal: AbortSignal) => Promise<void> | void;

export function formatLogLine({ level, text }: LogLine): string {
  return `[${level}] ${text}`;
}

function echoToStderr(line: LogLine): void {
  process.stderr.write(`${formatLogLine(line)}\n`);
}

/**
 * Runs a command's work and closes the services after it. Ctrl-C or SIGTERM aborts `signal`; if the work
 * then throws, the command ends quietly with the shell's code for that signal. A second one kills at once.
 */
export async function withServices(work: Work, echo = echoToStderr): Promise<void> {
  const { openServices } = await import('../../services/services.ts');
  await run(openServices({ echo }), work);
}

/**
 * The same, for a command that must work when the disk is too full to open the database. `work` then runs on a copy
 * in memory. If it frees some room, `redo` can make its changes in the database itself.
 */
export async function withServicesOnFullDisk(work: Work, redo?: Work): Promise<void> {
  const [{ openServices }, { faultOf }] = await Promise.all([
    import('../../services/services.ts'),
    import('../../store/sqlite/failures.ts'),
  ]);
  let services: Services;
  try {
    services = openServices({ echo: echoToStderr });
  } catch (error) {
    if (faultOf(error) !== 'full') throw error;
    services = openServices({ echo: echoToStderr, inMemory: true });
  }
  await run(services, work);
  if (services.database.memory && redo && !process.exitCode) await withServices(redo);
}

async function run(services: Services, work: Work): Promise<void> {
  // The log has said the rest, but it takes no titles.
  for (const text of services.store.recovery?.details ?? []) process.stderr.write(`${text}\n`);
  const stopping = new AbortController();
  let exitCode = 0;
  const stop = (name: NodeJS.Signals): void => {
    exitCode = 128 + constants.signals[name];
    stopping.abort();
  };
  for (const name of STOP_SIGNALS) process.once(name, stop);
  try {
    await work(services, stopping.signal);
  } catch (error) {
    if (!stopping.signal.aborted) throw error;
    process.exitCode = exitCode;
  } finally {
    await services.close();
    for (const name of STOP_SIGNALS) process.off(name, stop);
  }
}
