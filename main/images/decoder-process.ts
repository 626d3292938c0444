import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import type { Socket } from 'node:net';
import { encodeFrame, frameReader } from '../engine/protocol/wire.ts';
import { entryPoint, NODE_PATH } from '../support/installation.ts';
import type { DecoderAnswer, DecoderRequest } from './protocol.ts';

const LIMIT_SECONDS = 60;
/** Starting the process takes longer than decoding a screenshot does, so it waits a while for the next picture. */
const IDLE_MS = 60_000;

/**
 * The process that decodes images, under the plain Node. On Linux, libvips clashes with the GLib that Electron loads.
 * And a decoder that crashes on a file must not take the user's data with it.
 */
export class DecoderProcess {
  #child: ChildProcessWithoutNullStreams | undefined;
  #pending: PromiseWithResolvers<DecoderAnswer> | undefined;
  #idle: NodeJS.Timeout | undefined;

  /** One call at a time. */
  async decode(request: DecoderRequest, signal?: AbortSignal): Promise<DecoderAnswer> {
    signal?.throwIfAborted();
    clearTimeout(this.#idle);
    const { promise, resolve, reject } = (this.#pending = Promise.withResolvers());
    const abort = (): void => {
      this.#stop();
      reject(signal?.reason);
    };
    signal?.addEventListener('abort', abort);
    // This timer is also what keeps main alive meanwhile.
    const limit = setTimeout(() => {
      this.#stop();
      resolve({ refusal: `Reading it took over ${LIMIT_SECONDS} seconds. Save a smaller copy.` });
    }, LIMIT_SECONDS * 1000);
    try {
      (this.#child ??= this.#start()).stdin.write(encodeFrame(request));
      return await promise;
    } finally {
      signal?.removeEventListener('abort', abort);
      clearTimeout(limit);
      this.#pending = undefined;
      this.#idle = setTimeout(() => this.#stop(), IDLE_MS).unref();
    }
  }

  /** It ends when its input does, so it never outlives main. */
  #start(): ChildProcessWithoutNullStreams {
    const child = spawn(NODE_PATH, [entryPoint('images/decoder/main')], { windowsHide: true });
    let complaints = '';
    const fail = (cause: string): void => {
      if (this.#child !== child) return;
      this.#child = undefined;
      this.#pending?.reject(new Error(`The image reader stopped unexpectedly: ${cause}`));
    };
    child.on('error', ({ message }) => fail(message));
    child.on('close', (code, signal) => {
      fail(/^\w*Error\b.*/m.exec(complaints)?.[0] ?? signal ?? `exit code ${code}`);
    });
    child.stdin.on('error', () => undefined);
    child.stderr.on('data', (text) => (complaints = (complaints + String(text)).slice(-4000)));
    child.stdout.on(
      'data',
      frameReader((answer) => {
        if (this.#child === child) this.#pending?.resolve(answer as DecoderAnswer);
      }),
    );
    for (const handle of [child, ...(child.stdio as unknown as Socket[])]) handle.unref();
    return child;
  }

  #stop(): void {
    this.#child?.kill('SIGKILL');
    this.#child = undefined;
  }
}
