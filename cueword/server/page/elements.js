// Text enters the page only through `append` and `textContent`, which never read it as markup.

export const find = (selector, within = document) => within.querySelector(selector);
export const fromTemplate = (id) => document.getElementById(id).content.firstElementChild.cloneNode(true);
export const count = (number) => Math.round(number).toLocaleString("en");

export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/** Redraws only for another key, so that a selection, the focus or a screen reader's place survives. */
export function fill(parent, key, children) {
  if (parent.shown !== (key = JSON.stringify(key))) parent.replaceChildren(...children());
  parent.shown = key;
}

export function onSubmit(form, act) {
  // The Enter that accepts an input method's text must not submit it. Safari shows that only by the key code.
  form.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.isComposing || event.keyCode === 229)) event.preventDefault();
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    act();
  });
}
