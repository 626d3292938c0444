import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { createInterface } from 'node:readline';
import { promisify } from 'node:util';
import { createORPCClient } from '@orpc/client';
import { RPCLink } from '@orpc/client/websocket';
import { expect, onTestFinished } from 'vitest';
import { WebSocket } from 'ws';
import { SOCKET_PATH } from '../../contract/app.ts';
import type { Client } from '../../contract/rpc/contract.ts';
import { inFont, mappedFont, pdf, SCANNED } from '../workspace/attachments/pdf.ts';
import { temporaryHome } from '../support/home.ts';
import { realModel } from '../support/real-model.ts';

const QUESTION = 'What is the capital of France?';

export const execute = promisify(execFile);

/** A user's own shell: none of npm's variables, and `node` is the host's, not the one that we bundle. */
export function outside() {
  const cwd = temporaryHome();
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(npm_|NODE(_ENV|_PATH)?$|INIT_CWD)/.test(name),
  );
  const PATH = (process.env.PATH ?? '').split(delimiter).filter((folder) => !folder.includes('node_modules'));
  return {
    cwd,
    env: { ...Object.fromEntries(inherited), PATH: PATH.join(delimiter), GESSO_HOME: join(cwd, 'data') },
  };
}

async function chatThrough(address: string) {
  const { origin, host, hash } = new URL(address);
  const websocket = new WebSocket(`ws://${host}${SOCKET_PATH}?${hash.slice(1)}`, { origin });
  await once(websocket, 'open');
  const client: Client = createORPCClient(new RPCLink({ websocket: websocket as never }));
  const { value: models } = await (await client.models.list()).next();
  const settings = { temperature: 0, max_tokens: 12 };
  const { chatId } = await client.chats.start({
    text: QUESTION,
    model: models[0].name,
    systemPrompt: '',
    settings,
  });
  for await (const event of await client.chats.watch({ chatId })) {
    const reply = event.type === 'snapshot' ? event.chat.messages.at(-1) : undefined;
    if (reply && reply.status !== 'streaming') return reply;
  }
}

/** `gesso run` answers on the real model and reads PDFs and images, and `gesso web` serves the page and answers a chat. */
export async function expectMainJob(gesso: string, place = outside()) {
  const model = join(place.cwd, 'model.gguf');
  copyFileSync((await realModel()).path, model);
  const question = ['run', '--no-stdin', '-m', model, '--temperature', '0', '--max-tokens', '12', QUESTION];
  expect((await execute(gesso, question, place)).stdout).toContain('Paris');

  // Without the character maps this PDF has no text, and is refused.
  const page = inFont(Buffer.from('会议', 'utf16le').swap16());
  const reading = execute(gesso, ['run', '-m', model, '--max-tokens', '1'], place);
  reading.child.stdin?.end(pdf([page], { font: mappedFont('GB1', 'UniGB-UCS2-H') }));
  expect((await reading).stderr).not.toContain('could not be read');

  // Only an image that has been decoded gets as far as this refusal. These two need every decoder.
  const scan = join(place.cwd, 'scan.pdf');
  writeFileSync(scan, pdf([SCANNED]));
  const attached = [
    '--attach',
    scan,
    '--attach',
    join(import.meta.dirname, '../images/fixtures/turned.heic'),
  ];
  await expect(execute(gesso, [...question, ...attached], place)).rejects.toThrow('cannot see images');

  const web = spawn(gesso, ['web', '--port', '0'], { ...place, stdio: ['ignore', 'pipe', 'ignore'] });
  const closed = once(web, 'close');
  onTestFinished(async () => void (web.kill() && (await closed)));
  const [address] = await Promise.race([once(createInterface(web.stdout), 'line'), closed]);
  const [, script] = /src="(.+?)"/.exec(await (await fetch(address)).text()) ?? [];
  expect((await fetch(new URL(script, address))).headers.get('Content-Type')).toContain('javascript');
  expect(await chatThrough(address)).toMatchObject({
    error: null,
    parts: [{ type: 'text', text: expect.stringContaining('Paris') }],
  });
}
