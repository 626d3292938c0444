import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { entryPoint, NODE_PATH } from '../../support/installation.ts';

/** Long enough for the user to type a password, if the store is locked and asks for one. */
const PATIENCE_MS = 60_000;

export type KeychainRequest = { account: string } & (
  { action: 'read' | 'delete' } | { action: 'write'; secret: string }
);
export type KeychainAnswer = { secret: string | null } | { error: string };

export function isKeychainOff(): boolean {
  const setting = process.env.GESSO_KEYCHAIN;
  if (setting && setting !== 'off') throw new Error('GESSO_KEYCHAIN must be "off", or not be set');
  return setting === 'off';
}

/**
 * Asks the system's credential store, from a child process. A call on a locked store blocks and cannot be cancelled,
 * but a process can be ended. And macOS grants access by program, so the app and the command line must use the same one.
 */
export async function askKeychain(request: KeychainRequest, signal?: AbortSignal): Promise<string | null> {
  if (isKeychainOff()) throw new Error('GESSO_KEYCHAIN is off');
  const script = entryPoint('store/keys/keychain-main');
  const call = promisify(execFile)(NODE_PATH, [script], { timeout: PATIENCE_MS, signal, windowsHide: true });
  // If the child dies before it has read this, the call itself fails.
  call.child.stdin?.on('error', () => undefined).end(JSON.stringify(request));
  const { stdout } = await call.catch((cause: unknown) => {
    throw new Error('it did not answer, and may be locked', { cause });
  });
  const answer = JSON.parse(stdout) as KeychainAnswer;
  if ('error' in answer) throw new Error(answer.error);
  return answer.secret;
}
