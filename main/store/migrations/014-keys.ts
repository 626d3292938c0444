export const keys = ``;
