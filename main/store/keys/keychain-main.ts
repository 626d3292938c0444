// One call on the system's credential store. The request comes on stdin, and the answer goes to stdout.
import { json } from 'node:stream/consumers';
import { messageOf } from '../../support/errors.ts';
import type { KeychainAnswer, KeychainRequest } from './keychain.ts';

async function perform(request: KeychainRequest): Promise<string | null> {
  const { Entry } = await import('@napi-rs/keyring');
  // Left to choose, the library falls back to the kernel's keyring, which a reboot empties.
  const entry = new Entry('Gesso', request.account, { linux: { store: 'secret-service' } });
  if (request.action === 'read') return entry.getPassword();
  if (request.action === 'write') entry.setPassword(request.secret);
  else entry.deleteCredential();
  return null;
}

const answer: KeychainAnswer = await perform((await json(process.stdin)) as KeychainRequest).then(
  (secret) => ({ secret }),
  (error: unknown) => ({ error: messageOf(error) }),
);
process.stdout.write(JSON.stringify(answer));
