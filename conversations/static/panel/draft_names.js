// Where drafts are in the browser's storage. A seat is "tenant:user".

export const PREFIX = "draft:";
export const draftName = (seat, conversation) => `${PREFIX}${seat}:${conversation}`;
export const draftNamesOf = (user) => Object.keys(localStorage).filter((name) => name.startsWith(PREFIX) && name.split(":")[2] === user);
