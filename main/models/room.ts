/** This model cannot be had, though another one might: the hub refuses it, or the machine has no room for it. */
export class UnavailableError extends Error {}
