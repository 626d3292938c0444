/** A prompt, and the reply that a model is to give to it. */
export interface Script {
  prompt: number[];
  reply: number[];
}

/** These hand scripts and an acceptance to synthetic-acceptance.ts. */
export const SCRIPTS_VARIABLE = 'GESSO_BENCH_SCRIPTS';
export const ACCEPTANCE_VARIABLE = 'GESSO_BENCH_ACCEPTANCE';
