export const $ = (id) => document.getElementById(id);

/** Strings become text nodes, so nobody's words are ever read as HTML. */
export function el(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flat().filter(Boolean));
  return node;
}

const drawn = new WeakMap();

/** Redraws only when the data changed, so that polling never closes a menu or stops a player. */
export function draw(node, data, build) {
  const signature = JSON.stringify(data);
  if (drawn.get(node) === signature) return;
  drawn.set(node, signature);
  node.replaceChildren(...build(data).flat().filter(Boolean));
}

export function drawOptions(select, pairs) {
  const chosen = select.value;
  draw(select, pairs, () => pairs.map(([value, label]) => el("option", { value }, label)));
  if (select.value !== chosen && pairs.some(([value]) => value === chosen)) select.value = chosen;
}
