import { request as httpRequest } from 'node:http';
import { text } from 'node:stream/consumers';
import Anthropic from '@anthropic-ai/sdk';
import { Ollama } from 'ollama';
import OpenAI from 'openai';
import { afterAll, onTestFinished, vi } from 'vitest';
import type { LoadOptions } from '../../../contract/load-options.ts';
import { startApiServer, type Policy } from '../../../main/frontends/api/server.ts';
import { Traffic } from '../../../main/frontends/api/core/traffic.ts';
import { flatten } from '../../../main/inference/generation.ts';
import { openServices } from '../../../main/services/services.ts';
import { FULL } from '../../support/full.ts';
import { temporaryHome } from '../../support/home.ts';
import { randomModel } from '../../support/random-model.ts';
import { eventually } from '../../support/services.ts';

export { FULL };
export const HI = [{ role: 'user' as const, content: 'Hi' }];

export const PARAMETERS = {
  type: 'object',
  properties: { on: { type: 'boolean' } },
  required: ['on'],
  additionalProperties: false,
};
export const LAMP = { name: 'lamp', parameters: PARAMETERS };

const closers: (() => Promise<void>)[] = [];
afterAll(async () => {
  for (const close of closers.splice(0)) await close();
});

export function clientsOf(address: string, apiKey = 'unused') {
  return {
    openai: new OpenAI({ baseURL: `${address}/v1`, apiKey, maxRetries: 0 }),
    anthropic: new Anthropic({ baseURL: address, apiKey, maxRetries: 0 }),
    ollama: new Ollama({ host: address, headers: { Authorization: `Bearer ${apiKey}` } }),
  };
}

/** The API on a free loopback port, for all the tests of a file. `model` is the first of `paths`. */
export async function serveApi(paths: string[], load: LoadOptions = { contextLength: 2048 }) {
  const services = openServices({ home: temporaryHome() });
  services.preferences.update({ load });
  const names: string[] = [];
  for (const path of paths) names.push((await services.library.resolve(path)).name);
  const traffic = new Traffic(services.activity.log);
  let policy: Policy = { key: null, origins: [], aliases: [] };
  const server = await startApiServer(services, { port: 0, policy: () => policy, traffic });
  closers.push(server.close, services.close);
  const [address] = server.addresses;

  return {
    services,
    traffic,
    address,
    names,
    model: names[0],
    ...clientsOf(address),

    /** Until the test ends. */
    setPolicy(changes: Partial<Policy>) {
      const before = policy;
      policy = { ...policy, ...changes };
      onTestFinished(() => void (policy = before));
    },

    /** Gives a function that returns the latest request that the engine was given, with its messages flat. */
    watchEngine() {
      const spy = vi.spyOn(services.inference, 'generate');
      onTestFinished(() => spy.mockRestore());
      return () => ({ ...spy.mock.lastCall[1], messages: flatten(spy.mock.lastCall[1].messages) });
    },

    /** A bare request, since `fetch` keeps a caller from setting Host. Without a body it is a GET. */
    send(path: string, body?: unknown, { headers = {}, method = body === undefined ? 'GET' : 'POST' } = {}) {
      return new Promise((resolve, reject) => {
        const request = httpRequest(address + path, { method, headers, agent: false }, async (response) => {
          const answer = await text(response);
          const isJson = response.headers['content-type']?.startsWith('application/json');
          resolve({
            status: response.statusCode,
            headers: response.headers,
            body: isJson ? JSON.parse(answer) : answer,
          });
        });
        request.on('error', reject).end(typeof body === 'string' ? body : JSON.stringify(body));
      });
    },

    /** Waits until nothing holds or awaits a slot, and no request is open. */
    idle: () =>
      eventually(async () => {
        const free = (await services.engine.slots()).every(({ busy, queued }) => busy + queued === 0);
        const released = services.engine.residency.value.models.every(({ requests }) => requests === 0);
        return free && released && traffic.requests.value.every(({ endedAt }) => endedAt !== null);
      }),
  };
}

/** A tiny model whose template leaves it thinking, unless it is told not to. */
export function thinkingModel() {
  const chatTemplate =
    "{% for message in messages %}{{ '<|im_start|>' + message.role + '\\n' + message.content + '<|im_end|>\\n' }}{% endfor %}" +
    "{% if add_generation_prompt %}{{ '<|im_start|>assistant\\n<think>' }}" +
    '{% if enable_thinking is defined and not enable_thinking %}</think>{% endif %}{% endif %}';
  return randomModel('qwen3', { chatTemplate });
}

/** What a client throws. */
export function failureOf(answer: Promise<unknown>) {
  return answer.then(
    () => Promise.reject(new Error('The request was answered.')),
    (error) => error,
  );
}
