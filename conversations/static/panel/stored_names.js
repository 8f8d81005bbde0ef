// Where drafts and unsent messages are in the browser's storage: "kind:tenant:user:id". A seat is "tenant:user".

export const prefixOf = (kind, seat) => `${kind}:${seat}:`;

export function storedNamesOf(user) {
  return Object.keys(localStorage).filter((name) => /^(draft|outbox):/.test(name) && name.split(":")[2] === user);
}
