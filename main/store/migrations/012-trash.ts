export const trash = ``;
