import { copyFileSync, readFileSync, renameSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { textOf } from '../../contract/parts.ts';
import { startEngine } from '../support/engine.ts';
import { temporaryHome } from '../support/home.ts';
import { randomModel } from '../support/random-model.ts';
import { ENDLESS, eventually, finishedReply, lastMessage, roomyModel, SHORT } from '../support/services.ts';
import { openHome } from './support/fixtures.ts';

/** A reply under way, from a file of the user's own. */
async function replying() {
  const services = openHome(temporaryHome());
  const path = join(temporaryHome(), 'own.gguf');
  copyFileSync(await roomyModel(), path);
  services.preferences.update({ load: { contextLength: 65_536, gpuLayers: 0 } });
  const { name } = await services.library.resolve(path);
  const chatId = services.chats.start('Go on', name, ENDLESS);
  const shown = await eventually(() => textOf(lastMessage(services, chatId).parts));
  const ask = () => finishedReply(services, services.chats.start('Go on', name, SHORT));
  return { services, path, name, chatId, shown, ask };
}

describe.skipIf(process.platform === 'win32')('a model in use (Windows lets nobody change one)', () => {
  it('that is removed goes on with its reply, is then named as missing, and gives way to a new file', async () => {
    const { services, path, name, chatId, ask } = await replying();
    rmSync(path);
    const { length } = textOf(lastMessage(services, chatId).parts);
    await eventually(() => textOf(lastMessage(services, chatId).parts).length > length + 100);
    services.chats.stop(chatId);
    expect(() => services.chats.send(chatId, 'More', name)).toThrow(`${path} has been moved or deleted`);
    expect(services.chats.get(chatId).messages).toMatchObject([{ role: 'user' }, { status: 'stopped' }]);

    await eventually(() => services.engine.residency.value.models[0].requests === 0);
    copyFileSync(await randomModel('qwen3'), path);
    const next = await ask();
    expect(next).toMatchObject({ status: 'length', error: null });
    expect(textOf(next.parts)).not.toBe(
      textOf(lastMessage(services, chatId).parts).slice(0, textOf(next.parts).length),
    );
  });

  /** The same model but for its last weights, which decide the reply. */
  const retrained = (path: string) => {
    const file = readFileSync(path);
    const weights = new Float32Array(file.buffer, file.byteOffset + file.length - 60_000, 15_000);
    weights.forEach((weight, index) => (weights[index] = -weight));
    return file;
  };
  const freshReply = async (file: Buffer) => {
    const path = join(temporaryHome(), 'fresh.gguf');
    writeFileSync(path, file);
    return (await startEngine(path, { contextLength: 65_536, gpuLayers: 0 }).ask('Go on', SHORT.settings))
      .text;
  };

  it('that is written over fails its reply, and the next comes from the new weights alone', async () => {
    const { services, path, chatId, ask } = await replying();
    const [before, file] = [await freshReply(readFileSync(path)), retrained(path)];
    writeFileSync(path, file, { flag: 'r+' });
    const next = await ask();
    expect(textOf(next.parts)).toBe(await freshReply(file));
    expect(textOf(next.parts)).not.toBe(before);
    expect((await finishedReply(services, chatId)).error).toContain('the model file was changed');
  });

  it('that is written over fails its reply even if nothing else is asked', async () => {
    const { services, path, chatId } = await replying();
    writeFileSync(path, retrained(path), { flag: 'r+' });
    expect((await finishedReply(services, chatId)).error).toContain('the model file was changed');
  });

  it('that is replaced by a rename goes on with its reply, and the next waits for the new file', async () => {
    const { services, path, chatId, ask } = await replying();
    const file = retrained(path);
    writeFileSync(`${path}.new`, file);
    renameSync(`${path}.new`, path);
    const next = ask();
    await eventually(() =>
      services.engine.residency.value.models.some(({ waitingFor }) => waitingFor.length > 0),
    );
    services.chats.stop(chatId);
    expect(lastMessage(services, chatId).status).toBe('stopped');
    expect(textOf((await next).parts)).toBe(await freshReply(file));
  });

  it('is loaded again once its draft model has been written over', async () => {
    const draftModel = join(temporaryHome(), 'draft.gguf');
    copyFileSync(await roomyModel(), draftModel);
    const { engine, ask } = startEngine(await roomyModel(), { gpuLayers: 0, contextLength: 512, draftModel });
    await ask('Go on');
    writeFileSync(draftModel, retrained(draftModel), { flag: 'r+' });
    await ask('Go on');
    expect(engine.residency.value.swaps.map(({ kind }) => kind)).toEqual(['loaded', 'replaced', 'loaded']);
  });

  it('that is cut fails its reply with the cause, and keeps the text', async () => {
    const { services, path, chatId, shown, ask } = await replying();
    truncateSync(path, 20_000);
    const reply = await finishedReply(services, chatId);
    expect(reply.error).toContain('the model file was changed, cut or unplugged while in use');
    expect(textOf(reply.parts).slice(0, shown.length)).toBe(shown);
    expect((await ask()).error).toContain(`${path} is cut short`);
  });
});
