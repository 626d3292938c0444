export const pins = ``;
