// Elements are built from nodes and never from markup, so whatever an agent wrote stays text.

export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  if (children[0]?.constructor === Object) {
    for (const [name, value] of Object.entries(children.shift())) {
      if (name.startsWith("on")) element[name] = value;
      else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
    }
  }
  element.append(...nodes(children));
  return element;
}

export const nodes = (children) => children.flat(Infinity).filter((child) => child || child === 0);

// Controls, and the characters that reorder the text around them, are shown as escapes.
const UNSAFE = /[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;
export const plain = (text) =>
  text.replace(UNSAFE, (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`);

export const href = (view, parameters) => `#/${view}?${new URLSearchParams(parameters)}`;

let toastTimer;
export function toast(message, failed = false) {
  const box = document.getElementById("toast");
  box.replaceChildren(h(failed ? "p.failed" : "p", plain(message)));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => box.replaceChildren(), failed ? 12000 : 4000);
}
